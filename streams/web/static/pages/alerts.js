// Every alert, newest first. The list follows the alerts as they are raised, handled and ended.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go, openNextPage, pagesOpen } from "../core/links.js";
import { live } from "../core/live.js";
import { alertCard, STATUSES } from "../parts/alerts.js";
import { button, choice, empty, heading, picker } from "../parts/widgets.js";

const A_PAGE = 20;
const KINDS = [
  ["", "Every kind"],
  ["complaint", "Rising complaints"],
  ["new_term", "New terms"],
  ["new_product", "New products"],
];

export async function alertsPage({ status = "", kind = "" }, signal) {
  const list = h(".card");
  let [drawn, loading, isStale] = [null, null, false];
  const load = async () => {
    const alerts = [];
    let next = null;
    for (let page = 0; !page || (next && page < pagesOpen("alerts")); page++) {
      const found = await get("alerts", { status, kind, cursor: next, limit: A_PAGE });
      alerts.push(...found.alerts);
      next = found.next;
    }
    const state = JSON.stringify([alerts, next]);
    if (state === drawn) return;
    drawn = state;
    const cards = alerts.map((alert) => alertCard(alert, 3));
    const more = next && button("Show more", showMore, ".more");
    fill(list, cards.length ? [h(".list", cards), more] : nothing(status || kind));
  };
  // All the changes that come during one request are covered by one more.
  const catchUp = async () => {
    while (isStale) {
      isStale = false;
      await load();
    }
  };
  const refresh = () => {
    isStale = true;
    return (loading ??= catchUp().finally(() => (loading = null)));
  };
  const showMore = async () => {
    const pages = pagesOpen("alerts");
    openNextPage("alerts");
    await refresh();
    list.querySelectorAll(".alert a")[pages * A_PAGE]?.focus();
  };
  for (const event of ["alert", "connected"]) {
    live.addEventListener(event, () => refresh().catch(() => {}), { signal });
  }
  await refresh();
  const statuses = Object.entries(STATUSES).map(([value, { name }]) => [value, name]);
  const actions = [
    choice("Status", [["", "All"], ...statuses], status, (status) => go({ status })),
    picker("Kind", KINDS, kind, (kind) => go({ kind })),
  ];
  const below =
    STATUSES[status]?.meaning ?? "An alert is open until it is handled, recovers or grows old.";
  return [heading("Alerts", { below, actions }), list];
}

function nothing(isNarrowed) {
  const advice = "Alerts need dated reviews, and a rise that chance does not explain.";
  return empty("check", isNarrowed ? "No such alerts" : "No alerts", advice);
}
