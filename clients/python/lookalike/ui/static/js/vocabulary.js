// Each term, with its most typical pictures.

import { addressOf } from "./address.js";
import * as api from "./api.js";
import { h } from "./dom.js";
import { thumbnail } from "./grid.js";

export async function vocabularyView({ collection, method }) {
  const terms = await api.get("vocabulary", { collection, method });
  const link = (selector, term, ...content) =>
    h(selector, { href: addressOf({ collection, q: term, method }) }, content);
  const card = ({ term, ids }) =>
    link(
      "a.term",
      term,
      h("h2", {}, term),
      h(
        "div",
        {},
        ids.map((id) => thumbnail(collection, id)),
      ),
    );
  const unmatched = terms.filter(({ ids }) => !ids.length);
  const code = (words) => words.map((word, place) => [place > 0 && ", ", h("code", {}, word)]);
  return [
    h(
      "div.heading",
      {},
      h("h1", {}, "Vocabulary"),
      h(
        "p.hint",
        {},
        "Each term with its most typical pictures. Join terms with ",
        code(["and", "or", "not"]),
        "; shade them with ",
        code(["very", "somewhat"]),
        ".",
      ),
    ),
    h("div.vocabulary", {}, terms.filter(({ ids }) => ids.length).map(card)),
    unmatched.length > 0 &&
      h(
        "div.unmatched",
        {},
        h("p.hint", {}, "Nothing here matches"),
        unmatched.map(({ term }) => link("a.button", term, term)),
      ),
  ];
}
