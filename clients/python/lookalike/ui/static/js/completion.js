// Under the words: the terms that complete them, and how they would be understood.

import * as api from "./api.js";
import { $, fill, h } from "./dom.js";
import { form } from "./query.js";

const MOST = 7;
const PAUSE_MS = 350;
const input = $("#words");
let terms = [];
let offers = [];
let active = -1;
let timer;

export function offerTerms(known) {
  terms = [...known, "very", "somewhat"];
}

/** The terms that begin with the last few words before the caret. The longest such ending wins. */
function completions() {
  const before = input.value.slice(0, input.selectionStart).toLowerCase();
  if (before.split('"').length % 2 === 0) return []; // inside quotes
  for (const { index: start } of before.matchAll(/(?<=^|[\s(,])\p{L}/gu)) {
    const typed = before.slice(start);
    const found = terms.filter((term) => term.startsWith(typed));
    if (found.length)
      return found
        .filter((term) => term !== typed)
        .slice(0, MOST)
        .map((term) => ({ term, start, typed }));
  }
  return [];
}

function draw() {
  const option = (offer, place) =>
    h(
      "li",
      {
        id: `term-${place}`,
        role: "option",
        "aria-selected": String(place === active),
        onclick: () => accept(offer),
      },
      h("b", {}, offer.typed),
      offer.term.slice(offer.typed.length),
    );
  fill($("#terms"), offers.map(option));
  $("#suggestions").hidden = !offers.length && $("#reading").hidden;
  input.ariaExpanded = String(offers.length > 0);
  input.setAttribute("aria-activedescendant", active < 0 ? "" : `term-${active}`);
}

function close() {
  clearTimeout(timer);
  [offers, active, timer] = [[], -1, null];
  $("#reading").hidden = true;
  draw();
}

function update() {
  close();
  offers = completions();
  draw();
  if (input.value.trim()) timer = setTimeout(showReading, PAUSE_MS);
}

async function showReading() {
  const [turn, { collection, method }] = [timer, form];
  // Half-typed words are often no query yet, and a search will say what is wrong with whole ones.
  const understood = await api.get("reading", { collection, method, words: input.value }).catch(() => null);
  if (turn !== timer || !understood) return;
  fill($("#reading"), "Reads as ", reading(understood)).hidden = false;
  draw();
}

/** A query as it was understood, with its connectives set apart from its clauses. */
export function reading(understood) {
  const parts = understood.split(/("(?:[^"\\]|\\.)*"|\b(?:AND|OR|NOT)\b)/);
  return h(
    "span.understood",
    {},
    parts.map((part) => (/^(AND|OR|NOT)$/.test(part) ? h("i", {}, part) : part)),
  );
}

function accept({ term, start }) {
  input.setRangeText(`${term} `, start, input.selectionStart, "end");
  update();
}

input.addEventListener("input", update);
input.addEventListener("blur", close);
addEventListener("popstate", close);
$("#suggestions").addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the words
input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") return $("#suggestions").hidden ? input.blur() : close();
  if (!offers.length || event.isComposing) return;
  if (step) {
    active = active + step < 0 ? offers.length - 1 : (active + step) % offers.length;
    draw();
  } else if ((event.key === "Tab" && !event.shiftKey) || (event.key === "Enter" && active >= 0)) {
    accept(offers[Math.max(active, 0)]);
  } else {
    return;
  }
  event.preventDefault();
});
