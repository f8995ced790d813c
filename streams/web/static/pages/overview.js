// The first page: the worst problems, open alerts, what to fix first, and the live feed.

import { throughput } from "../charts/throughput.js";
import { canWrite, get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { byCategory, capital, count, number, sum } from "../core/format.js";
import { currentFilter, getFiltered, links, reload } from "../core/links.js";
import { every } from "../core/live.js";
import { alertCard } from "../parts/alerts.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { feedCard } from "../parts/feed.js";
import { filterBar, noneKept } from "../parts/filter.js";
import { freshness } from "../parts/freshness.js";
import { problemsCard } from "../parts/problems.js";
import { reportButton } from "../parts/report.js";
import { MOST_CATEGORIES } from "../parts/sidebar.js";
import { card, empty, heading, keptFresh, stat, waiting } from "../parts/widgets.js";

const ALERTS_SHOWN = 2;
const ALERTS_COUNTED = 100;

export async function overviewPage(_, signal) {
  const fresh = await freshness({}, signal);
  if (!fresh.corpora.some((corpus) => corpus.reviews)) return welcome(signal);

  const filter = currentFilter();
  let corpora;
  const speed = throughput(signal);
  const totals = keptFresh(h(".contents"), totalStats);
  const open = keptFresh(h(".list"), openAlerts);
  const drivers = keptFresh(h("", waiting("Weighing the complaints…")), driverList);
  const recount = whenChanged(async () => (corpora = await get("categories", filter)));
  const refreshCounts = async () => {
    const [{ alerts }, activity] = await Promise.all([
      get("alerts", { ...filter, open: true, limit: ALERTS_COUNTED }),
      get("activity"),
      recount(),
    ]);
    totals.update({ rows: corpora, open: alerts.length });
    open.update(alerts.slice(0, ALERTS_SHOWN));
    speed.update(activity);
  };
  const refreshDrivers = whenChanged(async () => {
    const reports = [];
    // One at a time, since the browser has few connections and the rest of the page needs them.
    for (const each of byCategory(corpora).slice(0, MOST_CATEGORIES)) {
      if (!signal.aborted) reports.push(await getFiltered(each, "drivers"));
    }
    drivers.update(reports);
  });
  const [feed] = await Promise.all([feedCard(signal), refreshCounts()]);
  const below = "What your customers praise and complain about, as it arrives.";
  const top = [heading("Overview", { below, actions: reportButton() }), filterBar()];
  const categories = byCategory(corpora);
  if (!categories.length) return [top, noneKept()];
  every(2000, signal, refreshCounts);
  refreshDrivers()
    .catch((error) => fill(drivers.element, h("p.fault", error.message)))
    .then(() => every(15_000, signal, refreshDrivers));

  const all = h("a.button", { href: "#/alerts" }, "All alerts");
  const hasMore = categories.length > MOST_CATEGORIES;
  const coverage = hasMore
    ? ` This covers the ${MOST_CATEGORIES} largest of ${number(categories.length)} categories.`
    : "";
  const order = `the most harmful ${categories.length > 1 ? "of each category " : ""}first`;
  const problems = problemsCard(categories.slice(0, MOST_CATEGORIES), signal, {
    note: `What exactly goes wrong, ${order}.${coverage}`,
    actions: fresh.element,
  });
  return [
    top,
    h(".stats", totals.element, speed.element),
    h(
      ".columns.wide-first",
      h(".stack", problems, driversCard(drivers.element, coverage)),
      h(".stack", card("Open alerts", { actions: all }, open.element), h(".tall", feed)),
    ),
    hasMore && allCategories(categories),
  ];
}

/** Filtered counts and drivers read many rows, so they are asked for only if the totals move. */
function whenChanged(work) {
  let seen;
  return async () => {
    const totals = JSON.stringify(await get("categories"));
    if (totals !== seen) await work();
    seen = totals;
  };
}

function totalStats({ rows, open }) {
  const rated = sum(rows.map((row) => row.rated));
  const stars = sum(rows.map((row) => row.stars * row.rated)) / rated;
  const categories = byCategory(rows).length;
  return [
    stat(
      "Reviews",
      number(sum(rows.map((row) => row.reviews))),
      `in ${categories} categor${categories > 1 ? "ies" : "y"}`,
    ),
    stat(
      "Mean rating",
      rated ? stars.toFixed(2) : "–",
      rated ? `from ${count(rated, "rating")}` : "no ratings",
    ),
    stat(
      "Open alerts",
      open + (open < ALERTS_COUNTED ? "" : "+"),
      open ? "to look into" : "all quiet",
    ),
  ];
}

function openAlerts(alerts) {
  if (alerts.length) return alerts.map((alert) => alertCard(alert, alerts.length > 1 ? 1 : 2));
  return empty("check", "All quiet", "An alert opens when complaints rise or a new term spreads.");
}

function allCategories(corpora) {
  const link = (corpus) =>
    h(
      "a.button",
      { href: links.category(corpus), title: count(corpus.reviews, "review") },
      capital(corpus.category),
    );
  return card("All categories", {}, h(".actions", corpora.map(link)));
}

function welcome(signal) {
  every(2000, signal, async () => (await get("categories")).some((row) => row.reviews) && reload());
  const review = '{"product_id": "p1", "rating": 4, "text": "The battery is superb."}';
  const command = `curl ${location.origin}/v1/reviews \\\n  -d '${review}'`;
  const advice = "Import your shop's export as it is, or post reviews as they are written.";
  const actions = canWrite() && [
    h("a.button.primary", { href: "#/add" }, "Import a file"),
    h("pre", command),
  ];
  return [heading("Overview"), h(".card", empty("quote", "No reviews yet", advice, actions))];
}
