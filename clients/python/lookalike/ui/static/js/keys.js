// Keys that work anywhere outside a text field or a dialog. A button declares its own, in aria-keyshortcuts.

import { $, $$, openDialog } from "./dom.js";

export const isPlain = (event) => !event.ctrlKey && !event.metaKey && !event.altKey;

const showKeys = () => openDialog("help", "Keys", $("#keys").content.cloneNode(true));

function typeQuery() {
  $("#words").focus();
  $("#words").select();
}

$("#show-keys").addEventListener("click", showKeys);
addEventListener("keydown", (event) => {
  if (!isPlain(event) || event.repeat || event.target.matches("#words, select") || $("dialog[open]")) return;
  const button = $$("[aria-keyshortcuts]").find(
    (button) => button.ariaKeyShortcuts === event.key.toUpperCase(),
  );
  if (button) button.click();
  else if (event.key === "?") showKeys();
  else if (event.key === "/") typeQuery();
  else return;
  event.preventDefault();
});
