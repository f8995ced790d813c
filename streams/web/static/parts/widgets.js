// The small pieces that every page is made of.

import { fill, h, icon } from "../core/dom.js";
import { languageName, POLARITIES } from "../core/format.js";
import { openNextPage, pagesOpen } from "../core/links.js";

const TOAST_MS = 6000;

export function heading(title, { above, below, actions } = {}) {
  return h(
    "header.heading",
    h("", above && h("p.above", above), h("h1", title), below && h("p.below", below)),
    actions && h(".actions", actions),
  );
}

export function card(title, { note, actions } = {}, ...content) {
  return h(
    "section.card",
    { "aria-label": title },
    h(
      "header",
      h("", h("h2", title), note && h("p.note", note)),
      actions && h(".actions", actions),
    ),
    content,
  );
}

export function stat(name, value, detail) {
  return h(".card.stat", h("span.name", name), h("strong", value), h("span.note", detail));
}

export function empty(picture, title, advice, ...actions) {
  return h(".empty", icon(picture), h("h3", title), h("p", advice), actions);
}

/** Stands in for content that is on its way. */
export function waiting(what) {
  return h("p.waiting", { role: "status" }, what);
}

/** Stands in for content that could not be had, with the server's reason. */
export function unavailable(title, error, retry) {
  return empty("alert", title, error.message, button("Try again", retry));
}

/** A place that `content()` fills when it is ready, so that the page need not wait for it. */
export function later(meanwhile, failure, content) {
  const place = h(".later");
  const load = async () => {
    fill(place, waiting(meanwhile));
    fill(place, await content().catch((error) => unavailable(failure, error, load)));
  };
  load();
  return place;
}

/** Do what the user asked for, and if it fails, tell them. */
export async function sayingWhy(action) {
  try {
    await action();
  } catch (error) {
    toast(error.message);
  }
}

/** A button that ignores clicks while its action runs, and says why if the action fails. */
export function button(label, action, classes = "", attributes = {}) {
  const onclick = async ({ currentTarget }) => {
    if (currentTarget.ariaBusy) return;
    currentTarget.ariaBusy = "true";
    await sayingWhy(action);
    currentTarget.ariaBusy = null;
  };
  return h(`button.button${classes}`, { type: "button", onclick, ...attributes }, label);
}

/** A button that only a phone shows. The styles hide what it folds away until it is expanded. */
export function foldButton(label, classes, attributes) {
  const toggle = () => (fold.ariaExpanded = String(fold.ariaExpanded !== "true"));
  const fold = button(label, toggle, classes, { "aria-expanded": "false", ...attributes });
  return fold;
}

/** A button that shows the hidden ones among a table's rows, if there are any, and then goes. */
export function showAllButton(rows) {
  const hidden = rows.filter((row) => row.hidden);
  const showAll = () => {
    for (const row of hidden) row.hidden = false;
    Object.assign(hidden[0], { tabIndex: -1 }).focus();
    more.remove();
  };
  const more = button(`Show all ${rows.length}`, showAll);
  return hidden.length > 0 && more;
}

/** Buttons of which one is pressed. `options` are [value, label] pairs. */
export function choice(name, options, chosen, choose) {
  const press = (value) => {
    options.forEach(([each], at) => (group.children[at].ariaPressed = String(each === value)));
  };
  const option = ([value, label]) =>
    button(label, async () => (await choose(value), press(value)), "", { "data-value": value });
  const group = h(".choice", { role: "group", "aria-label": name }, options.map(option));
  press(chosen);
  return group;
}

/** A drop-down list. `options` are [value, label] pairs. */
export function picker(name, options, chosen, choose) {
  const onchange = ({ target }) => sayingWhy(() => choose(target.value));
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", { "aria-label": name, onchange }, options.map(option));
}

export function languageChoice(languages, chosen, linkTo) {
  const options = languages.map((code) => [code, code ? languageName(code) : "All languages"]);
  const go = (language) => location.assign(linkTo(language));
  return languages.length > 1 && picker("Language", options, chosen, go);
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

export function chip(polarity, text) {
  const { sign, name } = POLARITIES[polarity];
  return h(`span.chip.${polarity}`, h("b", { role: "img", "aria-label": name }, sign), text);
}

export function meter(share) {
  return h("span.meter", { "--share": Math.max(0, Math.min(1, share)) });
}

export function toast(message) {
  const toasts = document.getElementById("toasts");
  const note = toasts.appendChild(h("p", message));
  toasts.hidePopover(); // Shown afresh, it is above any dialog.
  toasts.showPopover();
  setTimeout(() => note.remove(), TOAST_MS);
}

/** Redraws when given other data, but never from under the keyboard's focus. */
export function keptFresh(element, draw) {
  let drawn;
  const update = (data) => {
    const state = JSON.stringify(data);
    if (state === drawn || element.querySelector(":focus-visible")) return;
    drawn = state;
    fill(element, draw(data));
  };
  return { element, update };
}

/** `load(cursor)` gives [elements, the next cursor]. A list with a `name` is kept in the address. */
export async function paged(load, nothing, name) {
  const list = h(".list");
  let cursor = null;
  const loadMore = async () => {
    let found;
    do [found, cursor] = await load(cursor);
    while (cursor && !found.length);
    list.append(...found);
    more.hidden = !cursor;
    return found;
  };
  const showMore = async () => {
    const first = (await loadMore())[0] ?? list.lastChild;
    if (name) openNextPage(name);
    first.tabIndex = -1;
    first.focus();
  };
  const more = button("Show more", showMore, ".more");
  await loadMore();
  for (let page = 1; name && cursor && page < pagesOpen(name); page++) await loadMore();
  return list.children.length ? [list, more] : nothing;
}
