// Builds elements. Strings always become text nodes, so no id, query or metadata is ever read as markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** h("button.primary", {onclick, title}, ...children). Attributes and children that are false or null are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

const isShown = (value) => value !== false && value !== null && value !== undefined;

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add("icon");
  use.setAttribute("href", `#i-${name}`);
  svg.append(use);
  return svg;
}

export const iconButton = (name, label, onclick, attributes = {}) =>
  h(
    "button.quiet.square",
    { type: "button", "aria-label": label, title: label, onclick, ...attributes },
    icon(name),
  );

export const empty = (title, ...rest) => h("div.empty", {}, h("h1", {}, title), rest);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A labelled bar for each [name, value from 0 to 1]. */
export function bars(entries, format = (value) => value.toFixed(2)) {
  const row = ([name, value]) =>
    h("div", { "--value": value }, h("dt", { title: name }, name), h("dd", {}, format(value)));
  return h("dl.bars", {}, entries.map(row));
}

/** Opens a modal dialog, which leaves the document when it closes. */
export function openDialog(kind, title, ...content) {
  const close = () => dialog.close();
  const dialog = h(
    `dialog.${kind}`,
    { "aria-label": title, closedby: "any", onclose: () => dialog.remove() },
    h("header", {}, h("h2", {}, title), iconButton("close", "Close", close)),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
