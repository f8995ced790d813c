// The drawer at the side of a page. The address names it for as long as it is open.
// Opening it is a step in the browser's history, so that Back closes it.

import { holdFocus } from "../core/dom.js";
import { currentPanel, rememberPanel } from "../core/links.js";
import { openDialog } from "./dialogs.js";

const LEFT = "left";

export const openedPanel = () => document.querySelector("dialog.drawer[open]");

/** `panel` goes in the address, and its `kind` says what in main.js opens it again from there. */
export function openPanel(panel, title, note, ...content) {
  openedPanel()?.close(LEFT);
  const restoreFocus = holdFocus(document.getElementById("page"));
  const drawer = openDialog("drawer", title, note, ...content);
  if (!currentPanel().kind) history.pushState({ isPanelStep: true }, "");
  rememberPanel(panel);
  drawer.addEventListener("close", () => {
    restoreFocus(); // The page may have been redrawn behind the drawer.
    if (drawer.returnValue === LEFT) return;
    // Going back takes a moment, in which a redraw must not find the panel in the address.
    rememberPanel();
    if (history.state?.isPanelStep) history.back();
  });
  return drawer;
}

/** Close every dialog when the address has changed, and leave the new address as it is. */
export function leaveDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close(LEFT);
}
