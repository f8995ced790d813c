// A review, with its mentions marked in its own words.

import { h } from "../core/dom.js";
import { day, POLARITIES, productName, corpusName } from "../core/format.js";
import { links } from "../core/links.js";
import { chip } from "./widgets.js";

const LINE_BREAK = /<br ?\/?>/gi;

/**
 * The text, once, with a mark for each span. A mark that lies within another is drawn inside it,
 * and one that runs past another's end is drawn in two pieces.
 */
export function marked(review, field, mentions = review.mentions, [from, to] = [0, Infinity]) {
  // Offsets count code points and JavaScript counts UTF-16 units, so the text is split first.
  const points = Array.from(review[field] ?? "");
  // Some shops' exports write a line break as a tag.
  const between = (start, end) => points.slice(start, end).join("").replace(LINE_BREAK, " ");
  const draw = (marks, first, last) => {
    const parts = [];
    let at = first;
    let rest = marks;
    while ((rest = within(rest, at, last)).length) {
      const { start, end, polarity, title } = rest.shift();
      const inside = draw(rest, start, end);
      parts.push(between(at, start), h(`mark.${polarity}`, { title }, inside));
      at = end;
    }
    return [...parts, between(at, last)];
  };
  return draw(marksOf(mentions.filter((mention) => mention.field === field)), from, to);
}

/** Mentions with one span and one polarity are one mark, which names each of their aspects. */
function marksOf(mentions) {
  const alike = Map.groupBy(mentions, ({ start, end, polarity }) => [start, end, polarity].join());
  return [...alike.values()].map((own) => {
    const { start, end, polarity } = own[0];
    const names = new Set(own.map(({ aspect, term }) => aspect ?? term));
    return { start, end, polarity, title: `${POLARITIES[polarity].name}: ${[...names].join(", ")}` };
  });
}

/** The parts of the marks that lie between two offsets, in order, the outermost first. */
function within(marks, first, last) {
  return marks
    .filter(({ start, end }) => start < last && first < end)
    .map((mark) => ({ ...mark, start: Math.max(mark.start, first), end: Math.min(mark.end, last) }))
    .filter(({ start, end }) => start < end)
    .sort((a, b) => a.start - b.start || b.end - a.end);
}

export function byline(review, { product = true, author = true } = {}) {
  const subject = review.product_id
    ? h("a", { href: links.product(review) }, productName(review))
    : h("a", { href: links.category(review) }, corpusName(review));
  return h(
    "p.byline",
    review.rating && stars(review.rating),
    product && subject,
    author && review.user_id && h("a.who", { href: links.user(review.user_id) }, review.user_id),
    review.created_at && h("time", { datetime: review.created_at }, day(review.created_at)),
    review.corrections > 0 && h("span.badge", "Corrected"),
  );
}

export function stars(rating) {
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
