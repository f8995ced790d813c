// Sign in if need be, then show the page that the address names.

import { access, get } from "./core/api.js";
import { fill } from "./core/dom.js";
import { currentPanel, currentPlace, isSameView, remember, rememberPanel } from "./core/links.js";
import { stayConnected } from "./core/live.js";
import { addPage } from "./pages/add.js";
import { alertsPage } from "./pages/alerts.js";
import { categoryPage } from "./pages/category.js";
import { comparePage, reopenCompared } from "./pages/compare.js";
import { lexiconPage } from "./pages/lexicon.js";
import { overviewPage } from "./pages/overview.js";
import { productPage } from "./pages/product.js";
import { searchPage } from "./pages/search.js";
import { signInPage } from "./pages/sign-in.js";
import { userPage } from "./pages/user.js";
import { showComplaints } from "./parts/alerts.js";
import { showEvidence } from "./parts/evidence.js";
import { clearButton } from "./parts/filter.js";
import { leaveDialogs, openedPanel } from "./parts/panel.js";
import { reopenProblem } from "./parts/problems.js";
import { markCurrent, startNavigation, startTheme } from "./parts/sidebar.js";
import { button, empty, toast } from "./parts/widgets.js";

const PAGES = {
  alerts: alertsPage,
  categories: categoryPage,
  products: productPage,
  search: searchPage,
  compare: comparePage,
  lexicons: lexiconPage,
  users: userPage,
  add: addPage,
};
/** What opens each kind of panel again from the address. It is given the panel and a signal. */
const PANELS = {
  alert: showComplaints,
  reviews: (panel) => showEvidence(panel),
  problem: reopenProblem,
  compared: reopenCompared,
};
const main = document.getElementById("page");
let shown = new AbortController();

/** Draw the page that the address names. `moved` says that it is another page than before. */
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
  if (moved) scrollTo(0, history.state?.scrollY ?? 0);
  if (moved || document.activeElement === document.body) main.focus({ preventScroll: true });
  await restoreView(signal);
}

/** Scroll to the card that a link leads `to`, and open the panel that the address names. */
async function restoreView(signal) {
  const { to } = currentPlace();
  if (to) {
    document.getElementById(to)?.scrollIntoView({ block: "center" });
    remember({ to: null });
  }
  const panel = currentPanel();
  if (!Object.hasOwn(PANELS, panel.kind) || openedPanel()) return;
  await PANELS[panel.kind](panel, signal).catch((error) => {
    if (signal.aborted) return;
    toast(error.message);
    rememberPanel();
  });
}

/** A page takes its place and a signal that aborts when it is left, and gives its elements. */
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
    clearButton(),
  );
}

async function start() {
  Object.assign(access, await get("access"));
  // The server's token has been changed. A fresh start asks for the new one.
  addEventListener("unauthorised", () => location.reload(), { once: true });
  await startNavigation();
  addEventListener("hashchange", ({ oldURL, newURL }) => {
    leaveDialogs();
    if (isSameView(oldURL, newURL)) restoreView(shown.signal);
    else show({ moved: oldURL.split("?")[0] !== newURL.split("?")[0] });
  });
  // A page is drawn too late for the browser to scroll it back, so each link notes the place.
  history.scrollRestoration = "manual";
  addEventListener(
    "click",
    ({ target }) => target.closest("a") && history.replaceState({ ...history.state, scrollY }, ""),
  );
  addEventListener("reload", () => show());
  stayConnected();
  await show();
}

document.getElementById("skip").addEventListener("click", () => main.focus());
startTheme();
start().catch((error) => fill(main, error.status === 401 ? signInPage() : failure(error)));
