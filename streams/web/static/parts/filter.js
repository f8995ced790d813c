// The one filter bar: dates, stars, segments and words. It reads and writes only the address.

import { canWrite, get } from "../core/api.js";
import { h, icon } from "../core/dom.js";
import { byCategory, capital, fieldName, productName } from "../core/format.js";
import { currentFilter, go, isFiltered, NO_FILTER } from "../core/links.js";
import { button, empty, field, foldButton, picker } from "./widgets.js";

const STARS = ["1", "1-2", "1-3", "2", "3", "4", "4-5", "5"];

/** The page of a table starts again, since other reviews give it other rows. */
const apply = (filter) => go({ ...filter, offset: null });

/** `scope` is the { category } or { product_id } whose segments are offered, if there is one. */
export function filterBar(scope = {}) {
  const { since, until, stars, where = [], matching } = currentFilter();
  const input = (label, name, attributes) => field(label, h("input", { name, ...attributes }));
  const onsubmit = (event) => {
    event.preventDefault();
    const { segment, ...typed } = Object.fromEntries(new FormData(bar));
    apply({ ...typed, where: [...new Set([...where, segment].filter(Boolean))] });
  };
  const select = (name, ...options) =>
    h("select", { name, onchange: () => bar.requestSubmit() }, options);
  const starOption = (value) =>
    h("option", { value, selected: value === stars }, `${value.replace("-", "–")} ★`);
  const starOptions = [...new Set([...STARS, stars].filter(Boolean))].map(starOption);
  const segment = field("Segment", select("segment", h("option", { value: "" }, "Any")));
  const removal = (condition) =>
    button(
      [
        capital(condition.replace(/^[^=]*=/, (name) => `${fieldName(name.slice(0, -1))}: `)),
        icon("close"),
      ],
      () => apply({ where: where.filter((each) => each !== condition) }),
      ".chosen",
      { "aria-label": `Remove the filter ${condition}` },
    );
  const bar = h(
    "form.filter-bar",
    { "aria-label": "Filter", onsubmit, oninput: () => (bar.until.min = bar.since.value) },
    input("From", "since", { type: "date", value: since }),
    input("Before", "until", { type: "date", value: until }),
    field("Stars", select("stars", h("option", { value: "" }, "Any"), starOptions)),
    segment,
    input("With words", "matching", { value: matching, maxlength: 500, size: 10 }),
    h(".actions", h("button.button", "Apply"), where.map(removal), clearButton()),
  );
  segment.hidden = !canWrite(); // The read-only token sees no region or extra field.
  if (canWrite()) offerSegments(scope, segment.querySelector("select"));
  const fold = foldButton([icon("filter"), "Filter"], ".fold", {
    "aria-expanded": String(isFiltered()),
  });
  return h(".filtering", fold, bar);
}

/** What a page shows when it has no reviews to count. */
export function noneKept() {
  const advice = isFiltered() ? "The filter keeps none of them." : "None has been stored yet.";
  return h(".card", empty("filter", "No reviews", advice, clearButton()));
}

export function clearButton() {
  return isFiltered() && button("Clear the filter", () => apply(NO_FILTER), ".quiet");
}

/**
 * A list that chooses between all reviews and one category's. It also shows a `product`, if the
 * page was opened for one. `choose` is given the category, which is empty for all reviews.
 */
export function withinPicker(label, corpora, { category = "", product }, choose) {
  const categories = byCategory(corpora).map((each) => each.category);
  const names = ["All reviews", ...categories.map(capital), product && productName(product)];
  const chosen = product ? names.length - 1 : categories.indexOf(category) + 1;
  const options = [...names.filter(Boolean).entries()];
  return picker(label, options, chosen, (at) => choose(categories[at - 1] ?? ""));
}

async function offerSegments({ category, product_id }, select) {
  const segments = await get("segments", { category, product: product_id }).catch(() => []);
  const group = ({ field, values }) =>
    h(
      "optgroup",
      { label: capital(fieldName(field)) },
      values.map((value) => h("option", { value: `${field}=${value}` }, value)),
    );
  select.append(...segments.map(group));
  select.disabled = !segments.length;
  if (!segments.length) select.title = "These reviews have no region or extra field.";
}
