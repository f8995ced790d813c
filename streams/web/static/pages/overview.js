// The first page: throughput, open alerts, what to fix first, and the live feed.

import { throughput } from "../charts/throughput.js";
import { canWrite, get, getFor } from "../core/api.js";
import { h } from "../core/dom.js";
import { byCategory, capital, count, number, sum } from "../core/format.js";
import { links, reload } from "../core/links.js";
import { every } from "../core/live.js";
import { alertCard } from "../parts/alerts.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { feedCard } from "../parts/feed.js";
import { MOST_CATEGORIES } from "../parts/sidebar.js";
import { card, empty, heading, keptFresh, stat } from "../parts/widgets.js";

const ALERTS_SHOWN = 2;
const ALERTS_COUNTED = 100;
const CATEGORIES_RANKED = 4;

export async function overviewPage(_, signal) {
  const corpora = await get("categories");
  if (!corpora.some((corpus) => corpus.reviews)) return welcome(signal);

  const speed = throughput(signal);
  const totals = keptFresh(h(".contents"), totalStats);
  const open = keptFresh(h(".list"), openAlerts);
  const drivers = keptFresh(h(""), driverList);
  const refreshCounts = async () => {
    const [rows, { alerts }, activity] = await Promise.all([
      get("categories"),
      get("alerts", { open: true, limit: ALERTS_COUNTED }),
      get("activity"),
    ]);
    totals.update({ rows, open: alerts.length });
    open.update(alerts.slice(0, ALERTS_SHOWN));
    speed.update(activity);
  };
  const refreshDrivers = async () => {
    const largest = byCategory(await get("categories")).slice(0, CATEGORIES_RANKED);
    drivers.update(await Promise.all(largest.map((corpus) => getFor(corpus, "drivers"))));
  };
  const [feed] = await Promise.all([feedCard(signal), refreshCounts(), refreshDrivers()]);
  every(2000, signal, refreshCounts);
  every(15_000, signal, refreshDrivers);

  const all = h("a.button", { href: "#/alerts" }, "All alerts");
  return [
    heading("Overview", { below: "What your customers praise and complain about, as it arrives." }),
    h(".stats", totals.element, speed.element),
    h(
      ".columns",
      h(
        ".stack",
        card("Open alerts", { actions: all }, open.element),
        driversCard(drivers.element),
      ),
      h(".tall", feed),
    ),
    byCategory(corpora).length > MOST_CATEGORIES && allCategories(byCategory(corpora)),
  ];
}

function totalStats({ rows, open }) {
  const reviews = (some) => sum(some.map((row) => row.reviews));
  const rated = rows.filter((row) => row.stars);
  const stars = sum(rated.map((row) => row.stars * row.reviews)) / reviews(rated);
  const categories = byCategory(rows).length;
  return [
    stat(
      "Reviews",
      number(reviews(rows)),
      `in ${categories} categor${categories > 1 ? "ies" : "y"}`,
    ),
    stat(
      "Mean rating",
      rated.length ? stars.toFixed(2) : "–",
      rated.length ? "of 5 stars" : "no ratings",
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
