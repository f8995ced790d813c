// The sentences behind a number, where one click corrects a wrong tag.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { corpusName, count, period, placeName, productName } from "../core/format.js";
import { currentFilter, getFiltered, isFiltered, links, rememberPanel } from "../core/links.js";
import { reviewEntries } from "./corrections.js";
import { openPanel } from "./panel.js";
import { choice, empty, paged, sayingWhy } from "./widgets.js";

const A_PAGE = 20;
const FILTERS = [
  ["", "All"],
  ["positive", "Praise"],
  ["neutral", "Neutral"],
  ["negative", "Complaints"],
];

/**
 * Open the reviews of a category or a product that the filter keeps. `about` may narrow them by
 * aspect (its name, with its aspect_id, category and language if those are known), sub_aspect,
 * polarity, a period from `since` up to `until`, the stars they are `rated`, and a `segment`.
 */
export async function showEvidence(within, about = within) {
  const { aspect_id, aspect, sub_aspect, since, until, rated, segment } = about;
  const { category, language } = about.category ? about : within;
  const scope = { product_id: within.product_id, category, language };
  const panel = {
    kind: "reviews",
    ...scope,
    aspect_id,
    aspect,
    sub_aspect,
    since,
    until,
    rated,
    segment,
  };
  const relevant = () => (mention) =>
    (aspect_id ? mention.aspect_id === aspect_id : !aspect || mention.aspect === aspect) &&
    (!sub_aspect || mention.sub_aspect === sub_aspect);
  const entries = reviewEntries(scope, relevant);
  const [found, tally] = [h(".evidence"), h("p.note", { role: "status" })];
  let wanted, named;
  const show = async (polarity) => {
    wanted = polarity;
    let counted;
    const load = async (cursor) => {
      const query = {
        aspect: aspect_id ?? aspect,
        sub_aspect,
        polarity,
        cursor,
        ...narrowed(about),
      };
      const { reviews, next, total, updating } = await getFiltered(scope, "reviews", query);
      named ??= reviews[0];
      counted ??= count(total, "review") + (updating ? " so far: still updating" : "");
      return [await entries.draw(reviews), next];
    };
    const list = await paged(load, empty("quote", "No such reviews", "Try another filter."));
    if (wanted !== polarity) return;
    fill(found, list).scrollTop = 0;
    fill(tally, counted);
  };
  const choose = (polarity) => (rememberPanel({ ...panel, polarity }), show(polarity));
  await show(about.polarity ?? "");
  const title = aspect ? placeName(about) : "Reviews";
  const subject = scope.product_id ? productName(named ?? scope) : corpusName(scope);
  const note = [
    subject,
    since && period(since, until),
    rated && `${rated} ★`,
    segment,
    isFiltered() && "filtered",
  ]
    .filter(Boolean)
    .join(" · ");
  const trend = aspect && h("a.button", { href: links.trend(scope, about) }, "Trend");
  const polarities = choice("Polarity", FILTERS, wanted, choose);
  const filters = h(".filters", polarities, h(".actions", tally, trend));
  entries.watch(openPanel({ ...panel, polarity: wanted }, title, note, filters, found));
}

/** The filter, narrowed to a panel's period, stars and segment. Dates in ISO form sort as text. */
export function narrowed({ since, until, rated, segment }) {
  const filter = currentFilter();
  const sorted = (...dates) => dates.filter(Boolean).sort();
  const isOfOtherField = (condition) => condition.split("=")[0] !== segment?.split("=")[0];
  return {
    since: sorted(since, filter.since).at(-1),
    until: sorted(until, filter.until)[0],
    stars: rated ?? filter.stars,
    where: [...(filter.where ?? []).filter(isOfOtherField), segment],
  };
}

/**
 * Open the reviews that have these `ids`, in that order. `relevant(review)` gives a test of which
 * mentions to show, `note(first review)` the line under the title, and `panel` goes in the address.
 * To show only some of them, give the filter that they are `kept` by, and their `total`.
 */
export async function showReviews({ panel, title, note, ids, relevant, ...options }) {
  const { scope = {}, kept, total = ids.length, actions } = options;
  const entries = reviewEntries(scope, relevant);
  let first;
  const load = async (cursor) => {
    const [from, to] = [cursor ?? 0, (cursor ?? 0) + A_PAGE];
    const reviews = await get("reviews", { ...kept, review_id: ids.slice(from, to) });
    first ??= reviews[0];
    return [await entries.draw(reviews), to < ids.length ? to : null];
  };
  const gone = empty("quote", "No such reviews", "They have been deleted.");
  const found = h(".evidence", ids.length ? await paged(load, gone) : gone);
  const bar = h(".filters", h("p.note", count(total, "review")), actions);
  entries.watch(openPanel(panel, title, note(first ?? scope), bar, found));
}

/** A button, styled by `classes`, that opens the sentences behind what it shows. */
export function evidenceButton(classes, scope, about, attributes, ...content) {
  const onclick = () => sayingWhy(() => showEvidence(scope, about));
  return h(`button.${classes}`, { type: "button", onclick, ...attributes }, content);
}
