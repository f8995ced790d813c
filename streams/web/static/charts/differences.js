// Two sides' rates of complaint, and their difference with its interval.

import { h } from "../core/dom.js";
import { capital, count, number, signed } from "../core/format.js";
import { sayingWhy, showAllButton } from "../parts/widgets.js";

const SHOWN_AT_FIRST = 8;
const SHOWN_AMONG_OTHERS = 2;
const FINDINGS = {
  mix: ["Mix of products", "The same products fare alike. The sides hold different ones."],
  unclear: ["Cause unclear", "The sides differ, but share too few products to say why."],
  none: ["Could be chance", "The interval holds zero."],
};

const ADJUSTED = "The difference with the mix of products held fixed.";

const rate = (share) => `${(100 * share).toFixed(1)}%`;
const points = (share) => signed(100 * share, 1);

/**
 * `rows` are of one corpus, and `open(row, side)` shows the reviews behind a rate of side a or b.
 * A table with a `caption` is one of several, so it starts with fewer rows.
 */
export function differencesTable(rows, [a, b], open, caption) {
  const reach = Math.max(...rows.flatMap((row) => [-row.low, row.high]), 0.001);
  const isHidden = (row, at) =>
    at >= (caption ? SHOWN_AMONG_OTHERS : SHOWN_AT_FIRST) && row.change === "none";
  const lines = rows.map((row, at) => line(row, reach, open, isHidden(row, at)));
  const side = (letter, name, reviews) =>
    h(
      "th.figure.side-name",
      { scope: "col", title: name },
      h("b", letter, h("span.wide-only", `: ${name}`)),
      count(reviews, "review"),
    );
  const head = h(
    "tr",
    h("th", { scope: "col" }, capital(rows[0].kind)),
    side("A", a, rows[0].a_reviews),
    side("B", b, rows[0].b_reviews),
    h(
      "th.track-cell.wide-only",
      { scope: "col" },
      h("span.scale", h("i", "Fewer in B"), h("i", "More in B")),
    ),
    rows[0].adjusted_difference !== null &&
      h("th.figure.adjusted.wide-only", { scope: "col", title: ADJUSTED }, "Same products"),
    h("th.figure", { scope: "col" }, "B less A"),
  );
  return h(
    ".compared",
    caption && h("h3", caption),
    h("table.intervals.differences", h("thead", head), h("tbody", lines)),
    showAllButton(lines),
  );
}

function line(row, reach, open, hidden) {
  const name = capital(row.problem ?? row.aspect);
  const isRise = (row.adjusted_difference || row.difference) > 0;
  const tone = row.change === "real" ? (isRise ? ".negative" : ".positive") : "";
  const [finding, reason] = FINDINGS[row.change] ?? [
    isRise ? "Surely more" : "Surely fewer",
    "Neither chance nor the mix of products explains it.",
  ];
  const title = `From ${points(row.low)} to ${points(row.high)} points. ${reason}`;
  const along = (share) => `${50 + (50 * share) / reach}%`;
  const places = {
    "--low": along(row.low),
    "--high": along(row.high),
    "--score": along(row.difference),
  };
  const cell = (side) => {
    const complaints = row[`${side}_complaints`];
    const attributes = {
      type: "button",
      title: `${number(complaints)} of ${count(row[`${side}_reviews`], "review")}`,
      "aria-label": `${name} on side ${side.toUpperCase()}: ${rate(row[`${side}_rate`])}`,
      disabled: !complaints,
      onclick: () => sayingWhy(() => open(row, side)),
    };
    return h("td.figure", h("button.cell", attributes, rate(row[`${side}_rate`])));
  };
  const track = h(
    `.track${tone}`,
    { role: "img", "aria-label": title, title, ...places },
    h("i.range"),
    h("i.dot"),
  );
  return h(
    "tr",
    { hidden },
    h("th", { scope: "row", title: row.quote }, name),
    cell("a"),
    cell("b"),
    h("td.track-cell.wide-only", track),
    row.adjusted_difference !== null &&
      h("td.figure.adjusted.wide-only", `${points(row.adjusted_difference)} pts`),
    h(
      `td.figure.finding${tone}`,
      { title },
      h("b", `${points(row.difference)} pts`),
      h("small", finding),
    ),
  );
}
