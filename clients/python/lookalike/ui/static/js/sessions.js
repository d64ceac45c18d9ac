// Past sessions, to resume or delete.

import { addressOf, reload } from "./address.js";
import * as api from "./api.js";
import { reading } from "./completion.js";
import { $, empty, h, iconButton, openDialog } from "./dom.js";
import { load } from "./status.js";
import { forgetTicks, unsentTicks } from "./ticks.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export async function sessionsView() {
  const sessions = await api.get("sessions");
  if (!sessions.length)
    return empty(
      "No sessions yet",
      h("p", {}, "Every search is kept here, with its ticks, for you to resume."),
    );
  return h(
    "div.sessions",
    {},
    h(
      "div.heading",
      {},
      h("h1", {}, "Sessions"),
      h("p.hint", {}, "Every search is kept with its ticks. Choose one to go on where you stopped."),
    ),
    h("ul", {}, sessions.map(row)),
  );
}

function row({ id, collection, method, understood, round, relevant_counts, updated }) {
  const { added, removed } = unsentTicks(id);
  const found = (relevant_counts.at(-1) ?? 0) + added.length - removed.length;
  const methodName = $(`#methods [value="${CSS.escape(method)}"]`).parentNode.textContent;
  const facts = [collection, methodName, `round ${round}`, WHEN.format(new Date(updated))];

  function remove() {
    $("dialog").close();
    forgetTicks(id);
    load(() => api.post("delete", { id }), reload);
  }
  function askFirst() {
    const dialog = openDialog(
      "help",
      "Delete this session?",
      h("p", {}, "Its ticks will be lost. The pictures stay."),
      h(
        "footer",
        {},
        h("button", { autofocus: true, onclick: () => dialog.close() }, "Keep"),
        h("button.primary", { onclick: remove }, "Delete"),
      ),
    );
  }
  return h(
    "li",
    {},
    h(
      "a",
      { href: addressOf({ session: id }) },
      h("span", {}, reading(understood), " ", found > 0 && h("span.total", {}, `${found} ticked`)),
      h("span.hint", {}, facts.join(" · ")),
    ),
    iconButton("bin", "Delete the session", askFirst),
  );
}
