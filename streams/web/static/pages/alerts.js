// Every alert, newest first.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { alertCard } from "../parts/alerts.js";
import { choice, empty, heading, paged } from "../parts/widgets.js";

const FILTERS = [
  ["", "All"],
  ["open", "Open"],
  ["complaint", "Complaints"],
  ["new_term", "New terms"],
];

export async function alertsPage() {
  const list = h(".card");
  const show = async (filter) => {
    const query = filter === "open" ? { open: true } : { kind: filter };
    const load = async (cursor) => {
      const { alerts, next } = await get("alerts", { ...query, cursor, limit: 20 });
      return [alerts.map((alert) => alertCard(alert, 3)), next];
    };
    const advice = "Alerts need dated reviews, and a rise that chance does not explain.";
    fill(list, await paged(load, empty("check", "No alerts", advice)));
  };
  await show("");
  const below = "An alert is over once later reviews are back to their usual rate.";
  return [heading("Alerts", { below, actions: choice("Kind", FILTERS, "", show) }), list];
}
