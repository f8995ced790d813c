// A product's aspects against its category's, each with its interval.

import { h } from "../core/dom.js";
import { aspectName, number, POLARITIES, signed } from "../core/format.js";
import { evidenceButton } from "../parts/evidence.js";
import { card, showAllButton } from "../parts/widgets.js";
import { standing } from "./heat-map.js";

const SHOWN_AT_FIRST = 10;
const along = (score) => `${(score + 1) * 50}%`;

export function intervalsCard(product) {
  // An aspect in which the product is surely worse is shown, however little it is discussed.
  const isMinor = (aspect, at) => at >= SHOWN_AT_FIRST && standing(aspect).arrow !== "▼";
  const rows = product.aspects.map((aspect, at) => row(product, aspect, isMinor(aspect, at)));
  const column = (classes, ...content) => h(`th${classes}`, { scope: "col" }, content);
  const head = h(
    "tr",
    column("", "Aspect"),
    column(".track-cell", h("span.scale", h("i", "−1"), h("i", "0"), h("i", "+1"))),
    column(".figure", "Score"),
    column(".figure.wide-only", "Praise"),
    column(".figure.wide-only", "Complaints"),
  );
  const key = (classes, text) => h("span.key", h(`i.${classes}`), text);
  const legend = h(
    "p.legend",
    key("dot", "This product, with its 95% interval"),
    key("usual", "The category"),
    h("span", "▲ ▼ surely above or below it"),
  );
  const note = "Press any number to read the sentences behind it.";
  const table = h("table.intervals", h("thead", head), h("tbody", rows));
  const footer = h("footer", legend, showAllButton(rows));
  return card("Aspects against the category", { note }, table, footer);
}

function row(product, aspect, hidden) {
  const { arrow, words } = standing(aspect);
  const side = { "▲": ".positive", "▼": ".negative" }[arrow] ?? "";
  const description =
    `From ${signed(aspect.low)} to ${signed(aspect.high)}: ${words}, ` +
    `which has ${signed(aspect.category_score)}`;
  const places = {
    "--low": along(aspect.low),
    "--high": along(aspect.high),
    "--score": along(aspect.score),
    "--usual": along(aspect.category_score),
  };
  const track = h(
    `.track${side}`,
    { role: "img", "aria-label": description, title: description, ...places },
    h("i.range"),
    h("i.usual"),
    h("i.dot"),
  );
  const counted = (polarity) => {
    const label = `${POLARITIES[polarity].name} of ${aspect.aspect}: ${aspect[polarity]}`;
    const attributes = { "aria-label": label, disabled: !aspect[polarity] };
    const about = { ...aspect, polarity };
    return h(
      "td.figure.wide-only",
      evidenceButton("cell", product, about, attributes, number(aspect[polarity])),
    );
  };
  const score = [arrow && h("small", arrow), h("b", signed(aspect.score))];
  return h(
    "tr",
    { hidden },
    h("th", { scope: "row" }, aspectName(aspect, product.aspects)),
    h("td.track-cell", track),
    h(`td.figure${side}`, evidenceButton("cell", product, aspect, {}, score)),
    counted("positive"),
    counted("negative"),
  );
}
