// What the token allows, and signing out.

import { canWrite, setToken } from "../core/api.js";
import { h } from "../core/dom.js";
import { button } from "./widgets.js";

/** Signing out loads the dashboard afresh, so nothing that was read stays in the tab. */
export function accountNote() {
  const signOut = () => (setToken(null), location.reload());
  const limits = "This token can read, but can change nothing and sees no customers.";
  const role = canWrite() ? h("span", "Full access") : h("b", { title: limits }, "Read-only");
  return h(`p.account${canWrite() ? "" : ".read-only"}`, role, button("Sign out", signOut, ".link"));
}
