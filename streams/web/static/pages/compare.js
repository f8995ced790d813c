// Two groups of reviews side by side: two periods, products, categories, ratings or segments.

import { differencesTable } from "../charts/differences.js";
import { canWrite, get } from "../core/api.js";
import { h } from "../core/dom.js";
import {
  byCategory,
  capital,
  corpusName,
  count,
  fieldName,
  period,
  productName,
  sum,
} from "../core/format.js";
import { currentFilter, currentPlace, go, links, remember } from "../core/links.js";
import { narrowed, showEvidence, showReviews } from "../parts/evidence.js";
import { filterBar, withinPicker } from "../parts/filter.js";
import { productBox } from "../parts/search-box.js";
import { card, empty, field, heading, later, picker } from "../parts/widgets.js";

const FEWEST_REVIEWS = 30;
const MONTHS_IN = { quarter: 3, month: 1 };

export async function comparePage(place, signal) {
  const { category, product } = place;
  const within = { category, product };
  const [corpora, segments, months, own] = await Promise.all([
    get("categories"),
    canWrite() ? get("segments", within) : [],
    get("months", { ...currentFilter(), ...within }),
    product && get("products", { product }),
  ]);
  const categories = byCategory(corpora).map((each) => [each.category, capital(each.category)]);
  const title = heading("Compare", {
    below: "How often two groups of reviews complain of each thing.",
  });
  if (!categories.length) {
    return [
      title,
      h(".card", empty("compare", "Nothing to compare yet", "Import some reviews first.")),
    ];
  }

  const choices = new Map([
    ...Object.keys(MONTHS_IN).map((by) => [by, periodChoices(months, by)]),
    ["product", null],
    ["category", { options: category || product ? [] : categories }],
    [
      "stars",
      {
        options: [..."12345", "1-2", "4-5"].map((each) => [each, `${each} ★`]),
        first: ["4-5", "1-2"],
      },
    ],
    ...segments.map(({ field, values }) => [
      field,
      { options: values.map((each) => [each, each]) },
    ]),
  ]);
  const fields = [...choices].filter(
    ([by, own]) => by === place.by || (own ? own.options.length > 1 : !product),
  );
  const by = place.by ?? fields[0][0];
  const sides = await (by === "product"
    ? productSides(place)
    : listedSides(place, choices.get(by)));
  const [a, b] = sides;
  if (!signal.aborted) remember({ by, a: a.value, b: b.value });

  const afresh = { a: null, b: null };
  const narrow = (category) =>
    go({ ...afresh, by: by === "category" ? null : by, category, product: null });
  const names = fields.map(([each]) => [each, capital(fieldName(each))]);
  const question = h(
    ".card.comparing",
    field("Within", withinPicker("Within", corpora, { category, product: own?.[0] }, narrow)),
    field(
      "By",
      picker("By", names, by, (value) => go({ ...afresh, by: value })),
    ),
    sides.map(({ label, control }) => h(".field", h("span", label), control)),
  );
  const top = [title, filterBar({ category, product_id: product }), question];
  if (!a.value || !b.value || a.value === b.value) {
    return [
      ...top,
      h(".card", empty("compare", "Choose two sides", "Pick two different values above.")),
    ];
  }
  return [...top, results({ ...within, by, a: a.value, b: b.value }, sides, signal)];
}

/** The months or quarters that have reviews, newest first. The last two of some size are chosen. */
function periodChoices(months, by) {
  const valueOf = ({ month }) =>
    by === "month" ? month : `${month.slice(0, 4)}Q${Math.ceil(month.slice(5) / 3)}`;
  const sizes = [...Map.groupBy(months.toReversed(), valueOf)].map(([value, own]) => {
    const { since, until } = datesOf(by, value);
    return { value, name: period(since, until), reviews: sum(own.map((each) => each.reviews)) };
  });
  const sizeable = sizes.filter((each) => each.reviews >= FEWEST_REVIEWS);
  return {
    options: sizes.map(({ value, name, reviews }) => [value, name, count(reviews, "review")]),
    first: (sizeable.length > 1 ? sizeable : sizes)
      .slice(0, 2)
      .map((each) => each.value)
      .reverse(),
  };
}

function datesOf(by, value) {
  const [year, number] = value.split(/\D+/);
  const first = (passed) =>
    new Date(Date.UTC(year, passed * MONTHS_IN[by])).toISOString().slice(0, 10);
  return { since: first(number - 1), until: first(number) };
}

/** A side has its `value` for the API, its `name` for the reader, and the `control` that sets it. */
function listedSides(place, { options = [], first = options.map(([value]) => value) } = {}) {
  return ["a", "b"].map((key, at) => {
    const [value, label] = [place[key] ?? first[at], `Side ${key.toUpperCase()}`];
    const known = options.find(([each]) => each === value);
    const shown = [...(known || !value ? [] : [[value, value]]), ...options];
    const labels = shown.map(([each, ...words]) => [each, words.join(" · ")]);
    const control = picker(label, labels, value, (chosen) => go({ [key]: chosen }));
    return { value, name: known?.[1] ?? value, label, control };
  });
}

/** Until they are chosen, the products are the most reviewed one and its most reviewed rival. */
async function productSides({ a, b, category }) {
  const named = async (id) => id && (await get("products", { product: id }))[0];
  const first = (await named(a)) ?? (await get("products", { category, limit: 1 }))[0];
  const rivals = () => get("products", { category: category ?? first?.category, limit: 2 });
  const second =
    (await named(b)) ?? (await rivals()).find((each) => each.product_id !== first.product_id);
  const chosen = { by: "product", a: first?.product_id, b: second?.product_id, category };
  return Object.entries({ a: first, b: second }).map(([key, product]) => {
    const label = `Side ${key.toUpperCase()}`;
    const linkTo = ({ product_id }) => links.compare({ ...chosen, [key]: product_id });
    const control = productBox(label, product, category, linkTo);
    return { value: product?.product_id, name: product && productName(product), label, control };
  });
}

/** Aspects are quick to compare and problems are slow, so each card asks for its own. */
function results(question, sides, signal) {
  const names = sides.map((side) => side.name);
  const tables = (rows, open, nothing) => {
    if (!rows.length) return empty("compare", "Nothing to compare", nothing);
    const sure = (some) => some.filter((row) => row.change === "real").length;
    const corpora = [...Map.groupBy(rows, corpusName)].sort((a, b) => sure(b[1]) - sure(a[1]));
    const table = ([name, own]) => differencesTable(own, names, open, corpora.length > 1 && name);
    const finding = `${sure(rows) || "None"} of the ${rows.length} surely differ${sure(rows) > 1 ? "" : "s"}.`;
    const mixed = rows.filter((row) => row.change === "mix").length;
    const mix = mixed ? ` In ${mixed}, the mix of products explains a difference.` : "";
    return [h("p.conclusion", finding + mix), corpora.map(table)];
  };
  const footnotes = (notes) => notes.map((note) => h("p.footnote", note));
  let quick;
  const aspects = async () => {
    const found = await (quick = compared({ ...question, problems: "false" }, signal));
    const open = (row, side) => {
      const [scope, narrowing] = reviewsOf(question, row, side);
      return showEvidence(scope, { ...narrowing, aspect: row.aspect, polarity: "negative" });
    };
    if (found.updating) found.notes.unshift("Reviews are being updated, so this is not final.");
    return [tables(found.aspects, open, "The two sides share no aspect."), footnotes(found.notes)];
  };
  const problems = async () => {
    const [found, { notes: said }] = await Promise.all([compared(question, signal), quick]);
    const open = (row, side) => showCompared(question, row, side);
    const notes = found.notes.filter((note) => !said.includes(note));
    const why = notes.join(" ") || "No problem is listed for these two sides.";
    return [tables(found.problems, open, why), found.problems.length > 0 && footnotes(notes)];
  };
  const note = "The share of each side's reviews that complain. Press one to read them.";
  const waiting = "Finding both sides' problems. The first time can take a minute.";
  return [
    card("Aspects", { note }, later("Comparing…", "These cannot be compared", aspects)),
    card("Problems", { note }, later(waiting, "Problems cannot be compared", problems)),
  ];
}

function compared({ by, a, b, category, product, problems }, signal) {
  return get("compare", { ...currentFilter(), by, a, b, category, product, problems }, signal);
}

/** The scope of one side's reviews in a row's corpus, and what narrows that scope to the side. */
function reviewsOf({ by, product, ...values }, { category, language }, side) {
  const value = values[side];
  const scope = { product_id: product, category, language };
  if (by === "product") return [{ product_id: value, language }, {}];
  if (by === "category") return [{ category: value, language }, {}];
  if (by === "stars") return [scope, { rated: value }];
  return [scope, Object.hasOwn(MONTHS_IN, by) ? datesOf(by, value) : { segment: `${by}=${value}` }];
}

function showCompared(question, row, side) {
  const { problem, problem_aspect, category } = row;
  const [scope, narrowing] = reviewsOf(question, row, side);
  return showReviews({
    panel: { kind: "compared", problem, category, side },
    title: capital(problem),
    note: () => `${capital(fieldName(question.by))}: ${question[side]}`,
    scope,
    ids: row.review_ids,
    kept: { ...narrowed(narrowing), category: scope.category, product: scope.product_id },
    total: row[`${side}_complaints`],
    relevant: () => (mention) =>
      mention.polarity === "negative" && (!problem_aspect || mention.aspect === problem_aspect),
  });
}

/** Open the compared problem that an address names. */
export async function reopenCompared({ problem, category, side }, signal) {
  const { problems } = await compared(currentPlace(), signal);
  const row = problems.find((each) => each.problem === problem && each.category === category);
  if (!row) throw new Error(`“${problem}” is no longer listed under that name.`);
  await showCompared(currentPlace(), row, side === "b" ? "b" : "a");
}
