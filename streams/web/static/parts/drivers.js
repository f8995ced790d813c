// What to fix first: aspects ranked by the stars that their complaints cost.

import { h } from "../core/dom.js";
import { capital, percent, corpusName } from "../core/format.js";
import { evidenceButton } from "./evidence.js";
import { card, empty, meter } from "./widgets.js";

const SHOWN = 5;

export function driversCard(content, coverage = "") {
  const note = `Stars that the mean rating might gain with no such complaints.${coverage}`;
  return card("What to fix first", { note }, content);
}

/** `reports` are the replies of the drivers route, for one scope or several categories. */
export function driverList(reports) {
  const drivers = reports
    .flatMap((report) => report.drivers)
    .filter((driver) => driver.worth >= 0.0005)
    .sort((a, b) => b.worth - a.worth)
    .slice(0, SHOWN);
  if (!drivers.length) {
    const unfitted = reports.find((report) => !report.drivers.length);
    return empty(
      "chart",
      "Nothing to rank yet",
      unfitted?.note ?? "No complaints lower the rating.",
    );
  }
  const mixed = new Set(drivers.map(corpusName)).size > 1;
  // Where nearly everyone is content, the gains need a third decimal to be told apart, or from zero.
  const hundredths = new Set([0, ...drivers.map((each) => Math.round(100 * each.worth))]);
  const stars = (worth) => worth.toFixed(hundredths.size > drivers.length ? 2 : 3);
  const row = (driver) => {
    const where = reports.length > 1 || mixed ? `${corpusName(driver)} · ` : "";
    const range = `95% interval: ${stars(driver.worth_low)} to ${stars(driver.worth_high)}`;
    return evidenceButton(
      "ranked",
      driver,
      { ...driver, polarity: "negative" },
      { title: range },
      h(
        "span",
        h("b", capital(driver.aspect)),
        h(
          "small",
          `${where}${percent(driver.complaint_share)} complain, and give ${(-driver.coefficient).toFixed(1)}\u00a0★ less`,
        ),
      ),
      meter(driver.worth / drivers[0].worth),
      h("strong", `+${stars(driver.worth)} ★`),
    );
  };
  return [drivers.map(row), h("p.footnote", reports.find((each) => each.drivers.length).note)];
}
