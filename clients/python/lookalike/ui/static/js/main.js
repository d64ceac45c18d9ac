// Shows what the address names.

import { addressOf, go } from "./address.js";
import * as api from "./api.js";
import { offerTerms } from "./completion.js";
import { $, $$, counted, fill, h } from "./dom.js";
import "./keys.js";
import { form, queryInAddress, showQuery } from "./query.js";
import { showResults } from "./results.js";
import { findSession, queryBehind, remember } from "./searching.js";
import { sessionsView } from "./sessions.js";
import { noCollectionView, startView } from "./start.js";
import { load } from "./status.js";
import { vocabularyView } from "./vocabulary.js";

const USUAL_COLLECTION = "images";
const VIEWS = new Map([
  ["vocabulary", vocabularyView],
  ["sessions", sessionsView],
]);

function route() {
  for (const dialog of $$("dialog")) dialog.close();
  const view = new URLSearchParams(location.search).get("view") ?? "";
  const query = queryInAddress();
  const lastCollection = form.collection;
  let overview = { collections: [], terms: [] };
  showQuery(query);

  async function fetching() {
    overview = await api.get("overview");
    const names = overview.collections.map(({ name }) => name);
    query.collection ||= [lastCollection, USUAL_COLLECTION, ...names].find((name) => names.includes(name));
    if (!query.collection) return { content: noCollectionView() };
    if (VIEWS.has(view)) return { content: await VIEWS.get(view)(query) };
    const session = await findSession(query);
    return session ? { session } : { content: await startView(query, overview.collections) };
  }

  function show({ session, content }) {
    showFrame(overview, session ? queryBehind(session, query) : query, view);
    if (session) {
      remember(session, form);
      showResults(session);
    } else {
      fill($("#view"), content);
      if (!view) $("#words").focus();
    }
  }

  load(fetching, show, () => {
    showFrame(overview, query, view);
    fill($("#view"));
  });
}

function showFrame({ collections, terms }, query, view) {
  const { collection, method, words } = query;
  const option = ({ name, image_count }) =>
    h("option", { value: name, selected: name === collection }, `${name} · ${counted(image_count, "image")}`);
  const chosen = collections.find(({ name }) => name === collection);
  const prompt = !chosen && h("option", { selected: true, disabled: true }, "Choose a collection");
  fill($("#collection"), prompt, collections.map(option)).hidden = !collections.length;
  $("#query").hidden = !collections.length || view === "sessions";
  $("#words").placeholder = chosen?.model === "none" ? "Colours and textures" : "Describe a picture";
  for (const link of $$("a[data-view]"))
    link.href = addressOf({ collection, view: link.dataset.view, method });
  for (const link of $$("nav a")) link.ariaCurrent = link.dataset.view === view ? "page" : null;
  document.title = [words || view, collection, "lookalike"].filter(Boolean).join(" · ");
  showQuery(query, { keepTyping: true });
  offerTerms(terms);
}

$("#collection").addEventListener("change", ({ target }) => {
  const view = new URLSearchParams(location.search).get("view");
  go(addressOf({ collection: target.value, view, method: form.method }));
});
addEventListener("popstate", route);
route();
