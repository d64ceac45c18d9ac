// The search form: words, examples and the method.

import { addressOf, go } from "./address.js";
import { thumbnailAddress } from "./api.js";
import { crop } from "./crop.js";
import { $, fill, h, icon, iconButton } from "./dom.js";
import { onPicture, pictureOf } from "./pictures.js";
import { shownTicks } from "./ticks.js";

/** What the form holds. */
export const form = { collection: "", method: "adaptive", words: "", likes: [], picture: null };
let searched = { ...form };

export function queryInAddress() {
  const given = new URLSearchParams(location.search);
  const state = history.state ?? {};
  return {
    collection: given.get("collection") ?? state.collection ?? "",
    method: given.get("method") ?? state.method ?? "adaptive",
    words: given.get("q") ?? state.words ?? "",
    likes: state.likes ?? given.getAll("like"),
    picture: state.picture ? pictureOf(state.picture) : null,
  };
}

export const stateOf = (query) => ({ ...query, picture: query.picture?.token });

export function showQuery(query, { keepTyping = false } = {}) {
  if (!keepTyping || $("#words").value === form.words) $("#words").value = query.words;
  searched = { ...Object.assign(form, query) };
  $("#query").elements.method.value = form.method;
  showExamples();
}

export function search(changes = {}, marks = null) {
  const query = { ...form, words: $("#words").value.trim(), ...changes };
  const { collection, method, words, likes, picture } = query;
  const state = picture || marks ? { ...stateOf(query), marks } : null;
  go(addressOf({ collection, q: words, like: likes, method }), state);
}

export const searchLike = (id) => search({ words: "", likes: [id], picture: null });

export async function searchPart(picture, changes = {}) {
  const cropped = await crop(picture);
  if (cropped) search({ ...changes, picture: cropped });
}

function showExamples() {
  const { collection, likes, picture } = form;
  const chip = (changes, ...content) =>
    h(
      "span.example",
      {},
      content,
      iconButton("close", "Remove the example", () => {
        Object.assign(form, changes);
        showExamples();
        $("#words").focus();
      }),
    );
  const stored = (id) =>
    chip(
      { likes: likes.filter((other) => other !== id) },
      h("img", { src: thumbnailAddress(collection, id), alt: `Like ${id}`, title: id }),
    );
  const uploaded = picture?.preview
    ? [picture.preview, iconButton("crop", "Crop the picture", () => searchPart(picture))]
    : [icon("picture"), "Picture"];
  fill($("#examples"), likes.map(stored), picture && chip({ picture: null }, uploaded));
}

$("#query").addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});

// The same query goes on under the other method, with the marks made so far.
$("#methods").addEventListener("change", ({ target: { value: method } }) => {
  const view = new URLSearchParams(location.search).get("view");
  const marks = shownTicks()?.marks() ?? history.state?.marks; // the latter after a switch that failed
  if (view) go(addressOf({ collection: form.collection, view, method }));
  else if (marks)
    search({ ...searched, method }, marks.relevant.length || marks.irrelevant.length ? marks : null);
  else search({ method });
});

// Words that were just typed go with the picture; those of the last search do not.
onPicture((picture) => {
  const typed = $("#words").value.trim();
  search({ picture, likes: [], words: typed === searched.words ? "" : typed });
});
