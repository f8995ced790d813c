// The drawer at the side of a page. The address names it for as long as it is open.

import { holdFocus } from "../core/dom.js";
import { rememberPanel } from "../core/links.js";
import { openDialog } from "./dialogs.js";

const LEFT = "left";

export const openedPanel = () => document.querySelector("dialog.drawer[open]");

/** `panel` goes in the address, and its `kind` says what in main.js opens it again from there. */
export function openPanel(panel, title, note, ...content) {
  openedPanel()?.close(LEFT);
  const restoreFocus = holdFocus(document.getElementById("page"));
  const drawer = openDialog("drawer", title, note, ...content);
  rememberPanel(panel);
  drawer.addEventListener("close", () => {
    if (drawer.returnValue === LEFT) return;
    rememberPanel();
    restoreFocus(); // The page may have been redrawn behind the drawer.
  });
  return drawer;
}

/** Close every dialog when the address has changed, and leave the new address as it is. */
export function leaveDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close(LEFT);
}
