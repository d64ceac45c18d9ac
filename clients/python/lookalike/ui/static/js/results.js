// A session's page, and the steps from it.

import { pin, reload } from "./address.js";
import * as api from "./api.js";
import { reading } from "./completion.js";
import { $, counted, empty, fill, h, icon } from "./dom.js";
import { grid } from "./grid.js";
import { progress } from "./progress.js";
import { announce, complain, isBusy, load } from "./status.js";
import { showTicked } from "./ticked.js";
import { forgetTicks, Ticks } from "./ticks.js";

export function showResults(session, ticks = new Ticks(session)) {
  const { hits, round, understood } = session;
  const summary = h(
    "div.summary",
    {},
    h("h1", {}, h("span.hint", {}, "Understood as "), reading(understood)),
    h("p.round", {}, `Round ${round}`),
  );
  const page = h(
    "section",
    { "aria-label": "Results" },
    summary,
    remarks(session),
    hits.length ? grid(hits, ticks) : nothingLeft(session),
  );
  fill($("#view"), h("div.results", {}, page, progress(ticks)), actions(ticks));
  announce(`Round ${round}: ${counted(hits.length, "image")}.`);
  const isArrowingThroughMethods = $("#methods :focus-visible");
  if (!isArrowingThroughMethods) $(".results .grid input")?.focus({ preventScroll: true });
}

const remarks = ({ notes, finished, hits }) => [
  notes.map(({ message }) => h("p.note", {}, message)),
  finished &&
    hits.length > 0 &&
    h("p.note", {}, "This method has nothing more to show. Switch to Adaptive to go on with these ticks."),
];

const nothingLeft = ({ round }) =>
  round === 1
    ? empty("No images found", h("p", {}, "This collection has nothing to show for that query."))
    : empty("You have seen everything", h("p", {}, "Export what you ticked, or undo to look again."));

function actions(ticks) {
  const { session } = ticks;
  const ids = session.hits.map(({ id }) => id);
  const allTicked = () => ids.length > 0 && ids.every((id) => ticks.has(id));
  const button = (kind, key, title, onclick, disabled, ...label) =>
    h(`button${kind}`, { "aria-keyshortcuts": key, title: `${title} (${key})`, onclick, disabled }, label);

  const undoing = button(
    "",
    "U",
    "Back to the last page",
    () => undo(ticks),
    session.round === 1,
    icon("undo"),
    h("span.wide", {}, "Undo"),
  );
  const all = button(
    "",
    "A",
    "Tick or untick the whole page",
    () => ticks.set(ids, !allTicked()),
    !ids.length,
  );
  const ticked = button(".count", "T", "See and export what is ticked", () => showTicked(ticks), false);
  const skip = button(
    "",
    "S",
    "The next page, rejecting nothing",
    () => advance(ticks, false),
    !ids.length,
    "Skip",
  );
  const next = button(
    ".next",
    "N",
    "The next page. What is not ticked is rejected",
    () => advance(ticks, true),
    !ids.length,
  );
  const hint = h("p.hint");
  ticks.watch(() => {
    const count = ids.filter((id) => ticks.has(id)).length;
    const rest = count < ids.length ? " The next page rejects the rest." : "";
    fill(all, allTicked() ? "Untick" : "Tick all");
    fill(ticked, icon("tick"), h("span", {}, ticks.ids.length, h("span.wide", {}, " ticked")));
    fill(next, count || !ids.length ? "Next page" : "None of these").classList.toggle("primary", count > 0);
    fill(
      hint,
      count
        ? `${count} of ${ids.length} ticked.${rest}`
        : ids.length > 0 && "Tick the pictures that are right.",
    );
  });
  return h("div.actions", {}, undoing, all, ticked, hint, skip, next);
}

function advance(ticks, reject_unmarked) {
  const { added, removed } = ticks.changes();
  step("feedback", ticks.session, { relevant: added, irrelevant: removed, reject_unmarked });
}

/** The page comes back as it was left, so that one wrong tick is one click to mend. */
function undo({ session }) {
  step("undo", session, {}, (ticks) => {
    ticks.set(ticks.ids, false);
    ticks.set(session.relevant, true);
  });
}

function step(call, { id, version }, marks, prepare = () => {}) {
  if (isBusy()) return;
  function show(session) {
    forgetTicks(id);
    const ticks = new Ticks(session);
    prepare(ticks);
    pin(session);
    document.activeElement.blur();
    showResults(session, ticks);
    scrollTo(0, 0);
  }
  load(
    () => api.post(call, { id, version, ...marks }),
    show,
    (error) => {
      if (error.reason === "STALE_ROUND") complain(error.message, reload, "Show its page");
    },
  );
}
