// The navigation, the state of the live connection, and the choice of theme.

import { access, canWrite, get, hasToken, withQuery } from "../core/api.js";
import { fill, h, icon } from "../core/dom.js";
import { byCategory, capital, number } from "../core/format.js";
import { currentFilter, currentPlace, links, reload } from "../core/links.js";
import { every, live } from "../core/live.js";
import { accountNote } from "./account.js";
import { searchBox } from "./search-box.js";
import { button, foldButton, keptFresh } from "./widgets.js";

export const MOST_CATEGORIES = 12;
const FILTERED_PAGES = /^#\/($|compare|categories)/;
const navigation = document.getElementById("navigation");
const corner = document.getElementById("corner");

export async function startNavigation() {
  const entry = (href, picture, name) => h("a", { href }, icon(picture), name);
  const categories = keptFresh(h(".corpora"), categoryLinks);
  const refresh = async () => {
    categories.update(byCategory(await get("categories")).slice(0, MOST_CATEGORIES));
    markCurrent();
  };
  fill(
    navigation,
    entry("#/", "overview", "Overview"),
    entry("#/compare", "compare", "Compare"),
    entry("#/alerts", "alert", "Alerts"),
    entry("#/lexicons", "lexicon", "Lexicons"),
    canWrite() && entry("#/users", "user", "Customers"),
    entry("#/add", "add", canWrite() ? "Import" : "Try it"),
    categories.element,
  );
  const menu = foldButton(icon("menu"), ".quiet.menu", { "aria-label": "Menu" });
  const foldMenu = () => (menu.ariaExpanded = "false");
  navigation.before(searchBox(), menu);
  navigation.addEventListener("click", ({ target }) => target.closest("a") && foldMenu());
  addEventListener("hashchange", foldMenu);
  const state = h("span.connection", { role: "status" }, "Connecting");
  for (const [event, name] of [
    ["connected", "Live"],
    ["disconnected", "Reconnecting"],
  ]) {
    live.addEventListener(event, () => (fill(state, name).dataset.state = event));
  }
  corner.prepend(state);
  if (access.demo) corner.before(h("p.demo-note", h("b", "Demo. "), "All reviews are invented."));
  if (hasToken()) corner.before(accountNote());
  addEventListener("reload", refresh);
  every(5000, new AbortController().signal, refresh);
  await refresh();
}

function categoryLinks(rows) {
  const link = (row) =>
    h(
      "a",
      { href: links.category(row) },
      h("span", capital(row.category)),
      h("small", number(row.reviews)),
    );
  return rows.length > 0 && [h("h2", "Categories"), rows.map(link)];
}

/** Mark the present page's link, and have the links to pages with a filter bar carry the filter. */
export function markCurrent() {
  const { page, id } = currentPlace();
  const here = page === "categories" ? `#/${page}/${encodeURIComponent(id)}` : `#/${page}`;
  for (const link of navigation.querySelectorAll("a")) {
    const [address] = link.hash.split("?");
    link.ariaCurrent = address === here ? "page" : null;
    if (FILTERED_PAGES.test(address)) link.href = withQuery(address, currentFilter());
  }
}

export function startTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
    toggle.ariaPressed = String(root.dataset.theme === "dark");
  };
  const switchTheme = () => {
    localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
    apply();
    reload(); // Charts are painted, so they do not follow the styles.
  };
  const toggle = button(icon("theme"), switchTheme, ".quiet", { "aria-label": "Dark theme" });
  system.addEventListener("change", () => (apply(), reload()));
  corner.append(toggle);
  apply();
}
