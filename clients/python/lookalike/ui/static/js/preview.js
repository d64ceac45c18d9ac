// One picture, larger, with its metadata and why it was found.

import * as api from "./api.js";
import { $, bars, fill, h, icon, iconButton, openDialog } from "./dom.js";
import { isPlain } from "./keys.js";
import { searchLike, searchPart } from "./query.js";

export function preview(hits, place, ticks, onClose) {
  const { collection } = ticks.session;
  const [image, facts] = [h("img", { alt: "" }), h("div.facts")];
  const id = () => hits[place].id;
  const tick = h("button.toggle", { autofocus: true, onclick: () => ticks.set([id()], !ticks.has(id())) });
  const [before, after] = [
    iconButton("left", "Previous", () => move(-1)),
    iconButton("right", "Next", () => move(1)),
  ];
  const position = h("span.hint");

  async function searchByPart() {
    searchPart({ file: await api.thumbnailFile(collection, id()) }, { words: "", likes: [] });
  }
  const dialog = openDialog(
    "preview",
    "Preview",
    h("div.scroller", {}, h("figure", {}, image), facts),
    h(
      "footer",
      {},
      h("div.stepper", {}, before, position, after),
      h("button", { onclick: searchByPart }, icon("crop"), "Crop"),
      h("button", { onclick: () => searchLike(id()) }, icon("like"), "More like this"),
      tick,
    ),
  );

  function drawTick() {
    fill(tick, icon("tick"), ticks.has(id()) ? "Ticked" : "Tick").ariaPressed = String(ticks.has(id()));
  }

  async function move(step) {
    place = (place + step + hits.length) % hits.length;
    const hit = hits[place];
    image.src = api.thumbnailAddress(collection, hit.id);
    fill($("h2", dialog), hit.id);
    fill(position, `${place + 1} of ${hits.length}`);
    drawTick();
    const known =
      "metadata" in hit ? hit : await api.get("image", { collection, id: hit.id }).catch(() => hit);
    if (hit === hits[place]) fill(facts, describe(known));
  }

  ticks.watch(drawTick);
  move(0);
  dialog.addEventListener("close", () => onClose(place));
  dialog.addEventListener("keydown", (event) => {
    if (!isPlain(event)) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) move(step);
    if (event.key.toLowerCase() === "m") searchLike(id());
  });
}

function describe({ score, explanation = {}, location, metadata = {} }) {
  const fields = [["path", location ?? ""], ...Object.entries(metadata)].filter(([, value]) => value !== "");
  const field = ([name, value]) => [h("dt", {}, name), h("dd", {}, breakable([value].flat().join(", ")))];
  return [
    score !== undefined && [
      h("h3", {}, "Why it is here"),
      bars([["score", score], ...Object.entries(explanation)]),
    ],
    h("h3", {}, "Metadata"),
    fields.length ? h("dl.fields", {}, fields.map(field)) : h("p.hint", {}, "This image has none."),
  ];
}

/** Lets a path wrap at its slashes. */
const breakable = (text) => text.split(/(?<=\/)/).map((part) => [part, h("wbr")]);
