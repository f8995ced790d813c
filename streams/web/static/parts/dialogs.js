// Modal dialogs. The browser keeps the focus within one, and closes it on Escape.

import { fill, h, icon } from "../core/dom.js";
import { button } from "./widgets.js";

export function openDialog(kind, title, note, ...content) {
  const close = () => dialog.close();
  const dialog = h(
    `dialog.${kind}`,
    { "aria-label": title, closedby: "any", onclose: () => dialog.remove() },
    h(
      "header",
      h("", h("h2", title), h("p.note", note)),
      button(icon("close"), close, ".quiet", { "aria-label": "Close" }),
    ),
    content,
  );
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** A form that stays open, with the reason, if `act(values)` fails. */
export function form(fields, submit, act) {
  const fault = h("p.fault", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaBusy) return;
    submit.ariaBusy = "true";
    fill(fault);
    try {
      await act(Object.fromEntries(new FormData(event.target)));
    } catch (error) {
      fill(fault, error.message);
    }
    submit.ariaBusy = null;
  };
  return h("form", { onsubmit }, fields, fault, submit);
}

export function ask({ title, note, fields, verb, danger = false }, act) {
  const submit = h(`button.button.${danger ? "danger" : "primary"}`, verb);
  const done = async (values) => (await act(values), dialog.close());
  const dialog = openDialog("question", title, note, form(fields, submit, done));
  dialog.querySelector("input, select")?.focus();
}
