// The address holds the state. What cannot go in it, such as the words behind a session, goes in its history entry.

export function addressOf(parameters) {
  const given = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, value]),
  );
  const search = new URLSearchParams(
    given.filter(([name, value]) => value && !(name === "method" && value === "adaptive")),
  );
  return search.size ? `/?${search}` : "/";
}

export function go(address, state = null) {
  const isHere = address === location.pathname + location.search && !state;
  history[isHere ? "replaceState" : "pushState"](state, "", address);
  scrollTo(0, 0);
  reload();
}

export const reload = () => dispatchEvent(new PopStateEvent("popstate"));

/** From now on, the address names the session and no longer the query that started it. */
export const pin = (session) => history.replaceState(history.state, "", addressOf({ session: session.id }));

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
});
