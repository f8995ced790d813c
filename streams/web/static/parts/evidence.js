// The sentences behind a number, where one click corrects a wrong tag.

import { canWrite, get, path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, corpusName, count, period, POLARITIES, productName } from "../core/format.js";
import { currentFilter, getFiltered, reload, rememberPanel } from "../core/links.js";
import { openPanel } from "./panel.js";
import { byline, marked, words } from "./review.js";
import { button, choice, empty, paged, picker, sayingWhy, toast } from "./widgets.js";

const A_PAGE = 20;
const FILTERS = [
  ["", "All"],
  ["positive", "Praise"],
  ["neutral", "Neutral"],
  ["negative", "Complaints"],
];

/**
 * Open the reviews of a category or a product that the filter keeps. `about` may narrow them by
 * aspect_id (with its name as aspect, and its own category and language), sub_aspect, polarity,
 * and a period from `since` up to `until`.
 */
export async function showEvidence(within, about = within) {
  const { aspect_id, aspect, sub_aspect, since, until } = about;
  const { category, language } = about.category ? about : within;
  const scope = { product_id: within.product_id, category, language };
  const panel = { kind: "reviews", ...scope, aspect_id, aspect, sub_aspect, since, until };
  const relevant = () => (mention) =>
    (!aspect_id || mention.aspect_id === aspect_id) &&
    (!sub_aspect || mention.sub_aspect === sub_aspect);
  const entries = reviewEntries(scope, relevant);
  const [found, tally] = [h(".evidence"), h("p.note", { role: "status" })];
  let wanted, named;
  const show = async (polarity) => {
    wanted = polarity;
    let counted;
    const load = async (cursor) => {
      const query = { aspect: aspect_id, sub_aspect, polarity, cursor, ...overlap(since, until) };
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
  const title = [aspect ?? "Reviews", sub_aspect].filter(Boolean).map(capital).join(" › ");
  const subject = scope.product_id ? productName(named ?? scope) : corpusName(scope);
  const note = [subject, since && period(since, until)].filter(Boolean).join(" · ");
  const filters = h(".filters", choice("Polarity", FILTERS, wanted, choose), tally);
  entries.watch(openPanel({ ...panel, polarity: wanted }, title, note, filters, found));
}

/** The part of a period that the filter's own dates keep. Dates in ISO form sort as text. */
function overlap(since, until) {
  const filter = currentFilter();
  const sorted = (...dates) => dates.filter(Boolean).sort();
  return { since: sorted(since, filter.since).at(-1), until: sorted(until, filter.until)[0] };
}

/**
 * Open the reviews that have these `ids`, in that order. `relevant(review)` gives a test of which
 * mentions to show, `note(first review)` the line under the title, and `panel` goes in the address.
 */
export async function showReviews({ panel, title, note, scope = {}, ids, relevant, actions }) {
  const entries = reviewEntries(scope, relevant);
  let first;
  const load = async (cursor) => {
    const [from, to] = [cursor ?? 0, (cursor ?? 0) + A_PAGE];
    const reviews = await get("reviews", { review_id: ids.slice(from, to) });
    first ??= reviews[0];
    return [await entries.draw(reviews), to < ids.length ? to : null];
  };
  const gone = empty("quote", "No such reviews", "They have been deleted.");
  const found = h(".evidence", ids.length ? await paged(load, gone) : gone);
  const bar = h(".filters", h("p.note", count(ids.length, "review")), actions);
  entries.watch(openPanel(panel, title, note(first ?? scope), bar, found));
}

/** Draws a panel's reviews, and redraws the page when the panel closes if one was corrected. */
function reviewEntries(scope, relevant) {
  const lexicons = new Map();
  let corrected = false;
  const draw = async (review) => {
    const aspects = canWrite() ? await aspectsOf(review, lexicons) : [];
    return entry(review, scope, relevant(review), aspects, () => (corrected = true));
  };
  return {
    draw: (reviews) => Promise.all(reviews.map(draw)),
    watch: (drawer) => drawer.addEventListener("close", () => corrected && reload()),
  };
}

/** The live aspects of a review's category. `known` keeps each lexicon that has been asked for. */
async function aspectsOf({ category, language, lexicon }, known) {
  if (!lexicon) return [];
  if (!known.has(lexicon)) {
    known.set(lexicon, get(path`categories/${category}/lexicon`, { language }));
  }
  return (await known.get(lexicon)).aspects;
}

function entry(review, scope, relevant, aspects, onCorrected) {
  const mentions = review.mentions.filter(relevant);
  const dismissed = new Set();
  const standing = (some) => some.filter((mention) => !dismissed.has(mention));
  const whole = h("details", h("summary", "Whole review"), words(review));
  const nameOf = (mention) => {
    const isShared = mentions.filter((other) => spanOf(other) === spanOf(mention)).length > 1;
    return isShared ? `${mention.aspect ?? "no aspect"}: ${mention.term}` : mention.term;
  };
  const sentence = (within) => {
    const draw = () => marked(review, within[0].field, standing(within), within[0].sentence);
    const text = h("p", { lang: review.language, dir: "auto" }, draw());
    const corrector = (mention) => async (correction, changed) => {
      const { field, start, end, term } = mention;
      const span = { review_id: review.review_id, field, start, end, term };
      await send("POST", "feedback", { ...span, filed_under: mention.aspect_id, ...correction });
      Object.assign(mention, changed);
      dismissed[correction.is_opinion === false ? "add" : "delete"](mention);
      fill(text, draw());
      whole.lastChild.replaceWith(words({ ...review, mentions: standing(review.mentions) }));
      onCorrected();
      toast("Corrected. This category's model will learn from it.");
    };
    const named = (mention) =>
      h(
        "",
        within.length > 1 && h("small", { title: nameOf(mention) }, nameOf(mention)),
        controls(mention, nameOf(mention), aspects, corrector(mention)),
      );
    return h(".sentence", text, canWrite() && h(".verdicts", within.map(named)));
  };
  const sentences = Map.groupBy(mentions, (mention) => mention.field + mention.sentence);
  return h(
    "article.review",
    { "data-id": review.review_id },
    byline(review, { product: !scope.product_id }),
    mentions.length ? [[...sentences.values()].map(sentence), whole] : words(review),
  );
}

const spanOf = ({ field, start, end }) => [field, start, end].join();

/** `correct` takes what to send, and the mention's fields that this changes. */
function controls(mention, name, aspects, correct) {
  const setPolarity = (polarity) =>
    polarity !== mention.polarity && correct({ polarity }, { polarity });
  const names = new Map(aspects.map(({ id, name }) => [id, name]));
  const move = (id) =>
    correct({ aspect: id || null }, { aspect_id: id || null, aspect: names.get(id) });
  const options = [...names, ["", "No aspect"]];
  const others = [
    signs(mention, name, setPolarity),
    names.size > 0 && picker(`Aspect of “${name}”`, options, mention.aspect_id ?? "", move),
  ].filter(Boolean);
  const toggle = async () => {
    const dismissing = dismiss.ariaPressed !== "true";
    await correct({ is_opinion: !dismissing });
    dismiss.ariaPressed = String(dismissing);
    others.forEach((each) => (each.inert = dismissing));
  };
  const dismiss = button("Not an opinion", toggle, ".dismiss", { "aria-pressed": "false" });
  return [...others, dismiss];
}

function signs(mention, about, correct) {
  const options = Object.entries(POLARITIES).map(([polarity, { sign, name }]) => [
    polarity,
    h("span", { role: "img", "aria-label": name, title: name }, sign),
  ]);
  const group = choice(`Polarity of “${about}”`, options, mention.polarity, correct);
  group.classList.add("signs");
  return group;
}

/** A button, styled by `classes`, that opens the sentences behind what it shows. */
export function evidenceButton(classes, scope, about, attributes, ...content) {
  const onclick = () => sayingWhy(() => showEvidence(scope, about));
  return h(`button.${classes}`, { type: "button", onclick, ...attributes }, content);
}
