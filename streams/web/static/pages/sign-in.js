// Ask for the server's token.

import { get, hasToken, setToken } from "../core/api.js";
import { h } from "../core/dom.js";
import { form } from "../parts/dialogs.js";
import { empty, field } from "../parts/widgets.js";

export function signInPage() {
  const advice = hasToken()
    ? "The server no longer accepts the token that you signed in with. Enter its new one."
    : "Enter the server's token, or its read-only one. It is kept until this tab closes.";
  setToken(null);
  const attributes = { type: "password", name: "token", required: true, pattern: "\\s*[!-~]+\\s*" };
  const signIn = async ({ token }) => {
    setToken(token.trim());
    await get("access").catch((error) => {
      setToken(null);
      throw error.status === 401 ? new Error("That is not one of this server's tokens.") : error;
    });
    location.reload();
  };
  const box = form(
    field("Token", h("input", { ...attributes, autofocus: true })),
    h("button.button.primary", "Sign in"),
    signIn,
  );
  return h(".card.sign-in", empty("lock", "Sign in", advice), box);
}
