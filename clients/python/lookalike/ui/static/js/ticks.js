// A session's ticks: those that the server has, and the changes since, which this browser keeps until the next page.

import { $ } from "./dom.js";

const storageKey = (id) => `ticks ${id}`;
let latest = null;

export const shownTicks = () => ($(".results") ? latest : null);
export const unsentTicks = (id) =>
  JSON.parse(localStorage.getItem(storageKey(id))) ?? { added: [], removed: [] };
export const forgetTicks = (id) => localStorage.removeItem(storageKey(id));

export class Ticks extends EventTarget {
  #ids;

  constructor(session) {
    super();
    const { added, removed } = unsentTicks(session.id);
    this.session = session;
    this.#ids = new Set([...session.relevant, ...added]).difference(new Set(removed));
    latest = this;
  }

  get ids() {
    return [...this.#ids];
  }

  has(id) {
    return this.#ids.has(id);
  }

  set(ids, isTicked) {
    for (const id of ids) this.#ids[isTicked ? "add" : "delete"](id);
    const changes = this.changes();
    if (changes.added.length || changes.removed.length)
      localStorage.setItem(storageKey(this.session.id), JSON.stringify(changes));
    else forgetTicks(this.session.id);
    this.dispatchEvent(new Event("change"));
  }

  changes() {
    const sent = new Set(this.session.relevant);
    return { added: [...this.#ids.difference(sent)], removed: [...sent.difference(this.#ids)] };
  }

  /** All that has been said, for another session to start from. */
  marks() {
    const irrelevant = [...this.session.irrelevant, ...this.changes().removed].filter((id) => !this.has(id));
    return { relevant: this.ids, irrelevant };
  }

  /** Calls `draw` now, and after every change. */
  watch(draw) {
    draw();
    this.addEventListener("change", draw);
  }
}
