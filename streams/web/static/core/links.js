// The dashboard's own addresses. They are after the #, so ids never reach a proxy's log.
// An address holds the whole view: the page, the filter, each card's choices and the open panel.

import { getFor, withQuery } from "./api.js";

const PANEL = "panel.";
const MOST_PAGES = 1000;
export const NO_FILTER = { since: null, until: null, stars: null, where: [], matching: null };

const to = (page, id, query) => withQuery(`#/${page}/${encodeURIComponent(id)}`, query);
const isFilter = (name) => Object.hasOwn(NO_FILTER, name);
const filtered = (query) => ({ ...currentFilter(), ...query });

/** Links to the pages that have a filter bar carry the present filter with them. */
export const links = {
  category: ({ category, language }, query) =>
    to("categories", category, filtered({ language, ...query })),
  product: ({ product_id }, query) => to("products", product_id, filtered(query)),
  /** The trend of an aspect or a sub-aspect, for a product if there is one, else for a category. */
  trend: (scope, { aspect, sub_aspect }, query) =>
    links[scope.product_id ? "product" : "category"](scope, {
      aspect,
      sub_aspect,
      to: "trend",
      ...query,
    }),
  search: (query) => withQuery("#/search", filtered(query)),
  compare: (query) => withQuery("#/compare", filtered(query)),
  lexicon: ({ category, language }, version) => to("lexicons", category, { language, version }),
  user: (id) => to("users", id),
};

/** Whether two addresses show the same view, whatever panel is open over it. */
export function isSameView(...addresses) {
  const [one, other] = addresses.map((address) => {
    const [page, query] = new URL(address).hash.split("?");
    const own = [...new URLSearchParams(query)].filter(([name]) => !name.startsWith(PANEL));
    return JSON.stringify([page || "#/", own.sort()]);
  });
  return one === other;
}

function currentQuery() {
  const query = new URLSearchParams(location.hash.split("?")[1]);
  return { ...Object.fromEntries(query), where: query.getAll("where") };
}

/** The page's name, the id that follows it, and each parameter of the address. */
export function currentPlace() {
  const [page, id = ""] = location.hash.slice(2).split("?")[0].split("/");
  return { ...currentQuery(), page, id: decodeURIComponent(id) };
}

/** The filter's part of the address, under the names that the API gives its parameters. */
export function currentFilter() {
  const given = Object.entries(currentQuery());
  return Object.fromEntries(given.filter(([name, value]) => isFilter(name) && value.length));
}

export const isFiltered = () => Object.keys(currentFilter()).length > 0;

/** Ask about a category or a product, counting only the reviews that the filter keeps. */
export const getFiltered = (scope, what, query) => getFor(scope, what, filtered(query));

function changed(changes) {
  return withQuery(location.hash.split("?")[0] || "#/", { ...currentQuery(), ...changes });
}

/** Write a card's own choices, such as its sort, into the address. Nothing is redrawn. */
export function remember(changes) {
  history.replaceState(history.state, "", changed(changes));
}

/** How many pages of a list the address has open. */
export function pagesOpen(list) {
  return Math.min(Math.max(Number.parseInt(currentPlace()[`${list}.pages`]) || 1, 1), MOST_PAGES);
}

/** Write into the address that one more page of a list is open. */
export function openNextPage(list) {
  remember({ [`${list}.pages`]: pagesOpen(list) + 1 });
}

/** Draw this page with some parameters changed, as a step that Back undoes. */
export function go(changes) {
  location.assign(changed(changes));
}

/** What the open panel shows: its `kind`, and whatever that kind needs to open it again. */
export function currentPanel() {
  const own = Object.entries(currentQuery()).filter(([name]) => name.startsWith(PANEL));
  return Object.fromEntries(own.map(([name, value]) => [name.slice(PANEL.length), value]));
}

/** Write the open panel into the address or, with no argument, take it out. */
export function rememberPanel(panel = {}) {
  const names = Object.keys({ ...currentPanel(), ...panel });
  remember(Object.fromEntries(names.map((name) => [PANEL + name, panel[name]])));
}

/** Draw the present page again, with fresh numbers. */
export const reload = () => window.dispatchEvent(new Event("reload"));
