// Everything that is ticked, and its export.

import * as api from "./api.js";
import { $, $$, counted, empty, fill, h, icon, openDialog } from "./dom.js";
import { grid } from "./grid.js";
import { complain } from "./status.js";

export function showTicked(ticks) {
  const hits = ticks.ids.map((id) => ({ id })); // one that is unticked here stays in sight, to be ticked again
  const count = h("p.hint");
  ticks.watch(() => fill(count, counted(ticks.ids.length, "image")));
  const content = hits.length
    ? grid(hits, ticks)
    : empty("Nothing is ticked yet", h("p", {}, "Click a picture, or press Space on it."));
  openDialog(
    "ticked",
    "Ticked so far",
    h("div.scroller", {}, content),
    h("footer", {}, count, exportButtons(ticks)),
  );
  $("input", content)?.focus();
}

export function exportButtons(ticks) {
  const button = (format) =>
    h(
      "button",
      { "aria-label": `Export ${format}`, onclick: () => download(ticks, format.toLowerCase()) },
      icon("download"),
      format,
    );
  const buttons = ["CSV", "JSON"].map(button);
  ticks.watch(() => buttons.forEach((button) => (button.disabled = !ticks.ids.length)));
  return h("div.exports", {}, buttons);
}

async function download({ session: { collection }, ids }, format) {
  try {
    const href = URL.createObjectURL(await api.exported({ collection, ids, format }));
    h("a", { href, download: `${collection}-ticked.${format}` }).click();
  } catch (error) {
    for (const dialog of $$("dialog")) dialog.close();
    complain(error.message);
  }
}
