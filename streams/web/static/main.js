// Sign in if need be, then show the page that the address names.

import { access, get } from "./core/api.js";
import { fill } from "./core/dom.js";
import { currentPlace } from "./core/links.js";
import { follow } from "./core/live.js";
import { addPage } from "./pages/add.js";
import { alertsPage } from "./pages/alerts.js";
import { categoryPage } from "./pages/category.js";
import { lexiconPage } from "./pages/lexicon.js";
import { overviewPage } from "./pages/overview.js";
import { productPage } from "./pages/product.js";
import { signInPage } from "./pages/sign-in.js";
import { userPage } from "./pages/user.js";
import { markCurrent, startNavigation, startTheme } from "./parts/sidebar.js";
import { button, empty } from "./parts/widgets.js";

const PAGES = {
  alerts: alertsPage,
  categories: categoryPage,
  products: productPage,
  lexicons: lexiconPage,
  users: userPage,
  add: addPage,
};
const main = document.getElementById("page");
let shown = new AbortController();

/** A page takes its place and a signal that aborts when it is left, and gives its elements. */
async function show({ moved = false } = {}) {
  shown.abort();
  const { signal } = (shown = new AbortController());
  main.ariaBusy = "true";
  const content = await render(signal).catch(failure);
  if (signal.aborted) return;
  fill(main, content).ariaBusy = "false";
  document.title = [main.querySelector("h1")?.textContent, "aspectstream"]
    .filter(Boolean)
    .join(" · ");
  markCurrent();
  if (moved) scrollTo(0, 0);
  if (moved || document.activeElement === document.body) main.focus({ preventScroll: true });
}

async function render(signal) {
  const place = currentPlace();
  return (Object.hasOwn(PAGES, place.page) ? PAGES[place.page] : overviewPage)(place, signal);
}

function failure(error) {
  const title = error.status === 404 ? "Nothing here" : "This page could not be shown";
  return empty(
    "alert",
    title,
    error.message,
    button("Try again", () => location.reload()),
  );
}

async function start() {
  Object.assign(access, await get("access"));
  await startNavigation();
  addEventListener("hashchange", () => {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    show({ moved: true });
  });
  addEventListener("reload", () => show());
  follow();
  await show();
}

document.getElementById("skip").addEventListener("click", () => main.focus());
startTheme();
start().catch((error) => fill(main, error.status === 401 ? signInPage() : failure(error)));
