// An alert, with the sentences that raised it.

import { h, icon } from "../core/dom.js";
import { day, number, percent, productName, corpusName } from "../core/format.js";
import { links } from "../core/links.js";

export function alertCard(alert, quotes = 2) {
  const isComplaint = alert.kind === "complaint";
  const title = isComplaint
    ? `Complaints about ${alert.term ?? alert.aspect} are up`
    : `Customers have started to mention “${alert.term}”`;
  const subject = alert.product_id
    ? h("a", { href: links.product(alert, { aspect: alert.aspect }) }, productName(alert))
    : h("a", { href: links.category(alert) }, corpusName(alert));
  const rate = [
    h("b", `${number(alert.count)} of the latest ${number(alert.out_of)} reviews`),
    ` (${percent(alert.count / alert.out_of)}), against ${percent(alert.usual_rate)} before.`,
  ];
  return h(
    `article.alert${alert.open ? ".open" : ""}`,
    icon(alert.open ? "alert" : "check"),
    h(
      "",
      h("h3", title, h("span.badge", alert.open ? "Open" : "Over")),
      h("p.byline", subject, h("time", { datetime: alert.at }, day(alert.at))),
      h("p", rate),
      alert.evidence.slice(0, quotes).map(({ sentence }) => h("blockquote", sentence)),
    ),
  );
}
