// Before the first search.

import { addressOf } from "./address.js";
import * as api from "./api.js";
import { empty, h } from "./dom.js";
import { thumbnail } from "./grid.js";

const WITH_TERMS = ["coarse and high contrast", "fine and not directional", "very dark or vertical"];
const WITH_A_MODEL = ["animals and not dark", "a street or a building", "blue and very fine"];

export const noCollectionView = () =>
  empty(
    "No pictures yet",
    h("p", {}, "Index a folder, then reload this page."),
    h("pre", {}, "lookalike index ~/Pictures"),
  );

export async function startView({ collection, method }, collections) {
  const ids = await api.get("sample", { collection });
  if (!ids.length) {
    return empty(
      "This collection is empty",
      h("p", {}, "Add a folder with ", h("code", {}, "lookalike index"), ", then reload this page."),
    );
  }
  const hasModel = collections.find(({ name }) => name === collection)?.model !== "none";
  const suggestion = (q) => h("a.button", { href: addressOf({ collection, q, method }) }, q);
  const example = (like) =>
    h(
      "a",
      { href: addressOf({ collection, like, method }), "aria-label": `More like ${like}`, title: like },
      thumbnail(collection, like),
    );
  return [
    empty(
      "Find the picture you mean",
      h(
        "p",
        {},
        "Type words, or drop or paste a picture. Then tick the results that are right, and each page gets closer.",
      ),
      h("div.tries", {}, (hasModel ? WITH_A_MODEL : WITH_TERMS).map(suggestion)),
    ),
    h("section.sample", {}, h("h2", {}, "Or start from one of these"), h("div", {}, ids.map(example))),
  ];
}
