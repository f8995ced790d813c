// A review, with its mentions marked in its own words.

import { h } from "../core/dom.js";
import { day, POLARITIES, productName, corpusName } from "../core/format.js";
import { links } from "../core/links.js";
import { chip } from "./widgets.js";

/** Offsets count code points and JavaScript counts UTF-16 units, so the text is split first. */
export function marked(review, field, mentions = review.mentions, [from, to] = [0, Infinity]) {
  const points = Array.from(review[field] ?? "");
  const between = (start, end) => points.slice(start, end).join("");
  const parts = [];
  let at = from;
  const own = mentions.filter((mention) => mention.field === field);
  for (const { start, end, polarity, aspect, term } of own.sort((a, b) => a.start - b.start)) {
    if (start < at) continue;
    const title = `${POLARITIES[polarity].name}: ${aspect ?? term}`;
    parts.push(between(at, start), h(`mark.${polarity}`, { title }, between(start, end)));
    at = end;
  }
  return [...parts, between(at, to)];
}

export function byline(review, { product = true } = {}) {
  const subject = review.product_id
    ? h("a", { href: links.product(review) }, productName(review))
    : h("a", { href: links.category(review) }, corpusName(review));
  return h(
    "p.byline",
    review.rating && stars(review.rating),
    product && subject,
    review.user_id && h("a.who", { href: links.user(review.user_id) }, review.user_id),
    review.created_at && h("time", { datetime: review.created_at }, day(review.created_at)),
  );
}

function stars(rating) {
  const label = `${Number(rating.toFixed(1))} of 5 stars`;
  const whole = Math.round(rating);
  const attributes = { role: "img", "aria-label": label, title: label };
  return h("span.stars", attributes, "★".repeat(whole), h("i", "☆".repeat(5 - whole)));
}

export function words(review) {
  return h(
    ".words",
    { lang: review.language, dir: "auto" },
    review.title && h("h3", marked(review, "title")),
    review.text && h("p", marked(review, "text")),
  );
}

export function aspectChips(review) {
  const placed = review.mentions.filter((mention) => mention.aspect);
  const distinct = new Map(placed.map((each) => [each.polarity + each.aspect, each]));
  const chips = [...distinct.values()].map((each) => chip(each.polarity, each.aspect));
  return chips.length > 0 && h("p.chips", chips);
}

export function reviewCard(review, options) {
  const parts = [byline(review, options), words(review), aspectChips(review)];
  return h("article.review", { "data-id": review.review_id }, parts);
}
