// A grid of pictures to tick, by mouse or by keyboard.

import { thumbnailAddress } from "./api.js";
import { bars, h, icon, iconButton } from "./dom.js";
import { isPlain } from "./keys.js";
import { preview } from "./preview.js";
import { searchLike } from "./query.js";

const MOST_BARS = 8;

export function thumbnail(collection, id) {
  // A picture fills its tile, unless that would cut off much of it.
  const fit = ({ target: image }) => {
    const shape = image.naturalWidth / image.naturalHeight;
    image.classList.toggle("whole", shape < 0.9 || shape > 1.9);
  };
  return h("img.thumbnail", {
    loading: "lazy",
    src: thumbnailAddress(collection, id),
    alt: "",
    draggable: "false",
    onload: fit,
  });
}

/** `hits` need only an id; those with a score also say why they are there. */
export function grid(hits, ticks) {
  const boxes = hits.map(({ id }) =>
    h("input.unseen", {
      type: "checkbox",
      "aria-label": id,
      onchange: ({ target }) => ticks.set([id], target.checked),
    }),
  );
  const enlarge = (place) => preview(hits, place, ticks, (last) => boxes[last].focus());

  const card = (hit, place) =>
    h(
      "li.card",
      {},
      h(
        "label",
        {},
        boxes[place],
        thumbnail(ticks.session.collection, hit.id),
        h("span.tick", {}, icon("tick")),
      ),
      h(
        "div.tools",
        {},
        iconButton("like", "More like this", () => searchLike(hit.id), { tabindex: -1 }),
        iconButton("enlarge", "Preview", () => enlarge(place), { tabindex: -1 }),
      ),
      h("p.name", { title: hit.id }, h("bdi", {}, hit.id)),
      "score" in hit && bars(reasons(hit).slice(0, MOST_BARS)),
    );

  function onkeydown(event) {
    const place = boxes.indexOf(event.target);
    if (place < 0 || !isPlain(event)) return;
    const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      Home: -place,
      End: hits.length - 1 - place,
    }[event.key];
    if (step !== undefined) boxes[place + step]?.focus();
    else if (event.key === "Enter") enlarge(place);
    else if (event.key.toLowerCase() === "m") searchLike(hits[place].id);
    else return;
    event.preventDefault();
  }

  // The grid is one stop for Tab, at the picture that last had the focus.
  const stopAt = (chosen) => boxes.forEach((box) => (box.tabIndex = box === chosen ? 0 : -1));
  const list = h(
    "ul.grid",
    { onkeydown, onfocusin: ({ target }) => boxes.includes(target) && stopAt(target) },
    hits.map(card),
  );
  stopAt(boxes[0]);
  ticks.watch(() => boxes.forEach((box, place) => (box.checked = ticks.has(hits[place].id))));
  return list;
}

function reasons({ score, explanation }) {
  const clauses = Object.entries(explanation);
  return clauses.length ? clauses : [["score", score]];
}
