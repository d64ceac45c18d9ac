// Waiting, failing, and what a screen reader is told.

import { $, fill, h, iconButton } from "./dom.js";

let latest = 0;

export const isBusy = () => $("#view").ariaBusy === "true";
export const announce = (news) => ($("#news").textContent = news);

/** Fetches, then shows the outcome, unless something newer has begun meanwhile. */
export async function load(fetching, show, fail = () => {}) {
  const turn = ++latest;
  $("#view").ariaBusy = "true";
  $("#problem").hidden = true;
  try {
    const outcome = await fetching();
    if (turn === latest) show(outcome);
  } catch (error) {
    if (turn !== latest) return;
    const mayPass = !error.status || error.status >= 500;
    complain(error.message, mayPass && (() => load(fetching, show, fail)));
    fail(error);
  } finally {
    if (turn === latest) $("#view").ariaBusy = "false";
  }
}

export function complain(message, remedy, label = "Try again") {
  const sentence = message.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : part));
  const problem = fill(
    $("#problem"),
    h("p", {}, sentence),
    remedy && h("button", { onclick: remedy }, label),
    iconButton("close", "Dismiss", () => (problem.hidden = true)),
  );
  problem.hidden = false;
  problem.scrollIntoView({ block: "nearest" });
}
