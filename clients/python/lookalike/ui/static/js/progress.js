// Beside the results: what is ticked, how many each round found, and what the session is weighting.

import { bars, fill, h } from "./dom.js";
import { thumbnail } from "./grid.js";
import { exportButtons, showTicked } from "./ticked.js";

const MOST_THUMBNAILS = 8;
const MOST_ROUNDS = 10;

export function progress(ticks) {
  const { collection, method, weighting } = ticks.session;
  const [total, latest, rounds] = [h("span.total"), h("span.latest"), h("ol.rounds")];
  const seeAll = h("button.pile", { onclick: () => showTicked(ticks) }, latest, "See all");
  const nothing = h("p.hint", {}, "Pictures that you tick gather here, from every page.");
  const tiles = new Map(); // kept, so that a tick does not make the others blink
  const tile = (id) => tiles.get(id) ?? tiles.set(id, thumbnail(collection, id)).get(id);

  ticks.watch(() => {
    const { ids } = ticks;
    fill(total, ids.length);
    fill(latest, ids.slice(-MOST_THUMBNAILS).reverse().map(tile));
    fill(rounds, columns([...ticks.session.relevant_counts, ids.length]));
    seeAll.hidden = !ids.length;
    nothing.hidden = ids.length > 0;
  });

  const shares = Object.entries(weighting);
  const unweighted =
    method === "adaptive"
      ? "After a round of ticks, this shows what matters to you."
      : "The papers' methods keep their weights fixed.";
  return h(
    "aside",
    { "aria-label": "Progress" },
    h("section", {}, h("h2", {}, "Ticked", total), nothing, seeAll, exportButtons(ticks)),
    h("section", {}, h("h2", {}, "Found per round"), rounds),
    h(
      "section.weighting",
      {},
      h("h2", {}, "Weighting"),
      shares.length ? bars(shares, (share) => `${Math.round(100 * share)}%`) : h("p.hint", {}, unweighted),
    ),
  );
}

function columns(totals) {
  const found = totals.map((total, round) => Math.max(total - (totals[round - 1] ?? 0), 0));
  const most = Math.max(...found, 1);
  const column = (count, round) =>
    h(
      "li",
      { "--value": count / most, "aria-label": `Round ${round + 1}: ${count}` },
      h("b", {}, count),
      h("i"),
      h("span", {}, `#${round + 1}`),
    );
  return found.map(column).slice(-MOST_ROUNDS);
}
