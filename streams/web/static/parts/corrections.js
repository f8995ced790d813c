// A review's sentences, with controls that correct their tags and withdraw those corrections.

import { canWrite, get, path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { POLARITIES } from "../core/format.js";
import { reload } from "../core/links.js";
import { byline, marked, words } from "./review.js";
import { button, choice, picker, toast } from "./widgets.js";

const [SETTLE_MS, MOST_LOOKS] = [1000, 30];

/**
 * Draws a panel's reviews, and redraws the page when the panel closes if one was corrected.
 * `relevant(review)` gives a test of which of its mentions to show.
 */
export function reviewEntries(scope, relevant) {
  const lexicons = new Map();
  let corrected = false;
  const draw = async (review) => {
    const [aspects, { spans }] = await Promise.all([
      canWrite() ? aspectsOf(review, lexicons) : [],
      canWrite() && review.corrections ? correctionsOf(review) : { spans: [] },
    ]);
    const about = {
      scope,
      aspects,
      isShown: relevant(review),
      onCorrected: () => (corrected = true),
    };
    return entry({ review, spans }, about);
  };
  return {
    draw: (reviews) => Promise.all(reviews.map(draw)),
    watch: (drawer) => drawer.addEventListener("close", () => corrected && reload()),
  };
}

/** Draws reviews that come with their corrected `spans`, and shows only those. */
export function correctedEntry({ review, spans }, aspects) {
  const isShown = (mention) => Boolean(correctionOf(spans, mention));
  return entry({ review, spans }, { scope: {}, aspects, isShown, onCorrected: () => {} });
}

const correctionsOf = (review) => get(path`reviews/${review.review_id}/corrections`);
const spanOf = ({ field, start, end }) => [field, start, end].join();
/** The aspect that a corrected span's mention has now, if that tells it from others on its span. */
const placeOf = (span) => ("aspect_id" in span ? span.aspect_id : span.filed_under);

function correctionOf(spans, mention) {
  const isMeant = (span) => !("filed_under" in span) || placeOf(span) === mention.aspect_id;
  return spans.find((span) => spanOf(span) === spanOf(mention) && isMeant(span));
}

/** The live aspects of a review's category. `known` keeps each lexicon that has been asked for. */
async function aspectsOf({ category, language, lexicon }, known) {
  if (!lexicon) return [];
  if (!known.has(lexicon)) {
    known.set(lexicon, get(path`categories/${category}/lexicon`, { language }));
  }
  return (await known.get(lexicon)).aspects;
}

/**
 * Each mention has a row, which says what the user last asked for. Clicks are saved in turn, and
 * then every row is set by what the server holds, so a click is neither lost nor falsely confirmed.
 */
function entry(stored, { scope, aspects, isShown, onCorrected }) {
  const dismissed = stored.spans
    .filter((span) => span.is_opinion === false)
    .map((span) => ({ ...span, aspect_id: placeOf(span) ?? null }));
  const rows = [...stored.review.mentions, ...dismissed]
    .filter(isShown)
    .map((each) => ({ ...each }));
  const element = h("article.review", { "data-id": stored.review.review_id });
  const whole = h("details");
  let [saving, unsaved] = [Promise.resolve(), 0];

  const adopt = (found) => {
    stored = found;
    for (const row of rows) {
      row.correction = correctionOf(found.spans, row);
      const here = found.review.mentions.filter((mention) => spanOf(mention) === spanOf(row));
      const isDismissed = row.correction?.is_opinion === false;
      const same = here.find((mention) => mention.aspect_id === row.aspect_id);
      row.mention = isDismissed ? null : (same ?? here[0]);
      Object.assign(row, row.mention, { is_opinion: Boolean(row.mention) });
    }
    draw();
  };
  // What the category has learnt from a correction takes a moment to be unlearnt.
  const settle = async (looks = 0) => {
    const asked = saving;
    const found = await correctionsOf(stored.review);
    if (asked !== saving) return;
    const isNews = JSON.stringify(found.review.mentions) !== JSON.stringify(stored.review.mentions);
    if (!looks || isNews) adopt(found);
    if (found.updating && looks < MOST_LOOKS && element.isConnected) {
      setTimeout(() => asked === saving && settle(looks + 1).catch(() => {}), SETTLE_MS);
    }
  };
  const correct = (row, correction, expected, done) => {
    const { field, start, end, term, aspect_id: filed_under } = row;
    const record = { review_id: stored.review.review_id, field, start, end, term, filed_under };
    const save = async () => {
      try {
        await send("POST", "feedback", { ...record, ...correction });
        onCorrected();
        if (unsaved === 1) toast(done ?? "Corrected. This category's model will learn from it.");
      } catch (error) {
        row.aspect_id = filed_under;
        toast(`Not corrected. ${error.message}`);
      }
      if (!--unsaved) await settle().catch((error) => (adopt(stored), toast(error.message)));
    };
    Object.assign(row, expected);
    unsaved += 1;
    saving = saving.then(save);
    draw();
  };

  const nameOf = (row) => {
    const isShared = rows.filter((other) => spanOf(other) === spanOf(row)).length > 1;
    return isShared ? `${row.aspect ?? "no aspect"}: ${row.term}` : row.term;
  };
  const sentence = (within) => {
    const { review } = stored;
    const mentions = within.map((row) => row.mention).filter(Boolean);
    const text = marked(review, within[0].field, mentions, within[0].sentence);
    const named = (row) =>
      h(
        "",
        (within.length > 1 || !row.mention) && h("small", { title: nameOf(row) }, nameOf(row)),
        controls(row, nameOf(row), aspects, (...said) => correct(row, ...said)),
      );
    return h(
      ".sentence",
      h("p", { lang: review.language, dir: "auto" }, text),
      canWrite() && h(".verdicts", within.map(named)),
    );
  };
  const draw = () => {
    const { review } = stored;
    const sentences = [...Map.groupBy(rows, (row) => row.field + row.sentence).values()];
    element.ariaBusy = String(unsaved > 0);
    fill(
      element,
      byline(review, { product: !scope.product_id }),
      rows.length
        ? [sentences.map(sentence), fill(whole, h("summary", "Whole review"), words(review))]
        : words(review),
    );
  };
  adopt(stored);
  return element;
}

/** `correct` takes what to send, the row's fields that this should change, and what to say then. */
function controls(row, name, aspects, correct) {
  const setPolarity = (polarity) =>
    polarity !== row.polarity && correct({ polarity }, { polarity });
  const move = (id) => correct({ aspect: id || null }, { aspect_id: id || null });
  const options = [...aspects.map((each) => [each.id, each.name]), ["", "No aspect"]];
  const aspect = picker(`Aspect of “${name}”`, options, row.aspect_id ?? "", move);
  aspect.title = "Wrong aspect? Choose the right one.";
  const toggle = () => correct({ is_opinion: !row.is_opinion }, { is_opinion: !row.is_opinion });
  const withdraw = () => {
    const restored =
      "filed_under" in row.correction ? { aspect_id: row.correction.filed_under } : {};
    correct({ polarity: null }, { ...restored, correction: null }, "The correction is withdrawn.");
  };
  return [
    row.is_opinion && [signs(row.polarity, name, setPolarity), aspects.length > 0 && aspect],
    button("Not an opinion", toggle, ".dismiss", { "aria-pressed": String(!row.is_opinion) }),
    row.correction &&
      h(
        "p.correction",
        h("span.corrected", said(row.correction)),
        button("Withdraw", withdraw, ".link"),
      ),
  ];
}

function said(correction) {
  const { polarity, aspect, is_opinion } = correction;
  if (is_opinion === false) return "Corrected: not an opinion";
  const parts = [
    polarity && POLARITIES[polarity].name.toLowerCase(),
    "aspect" in correction && (aspect ?? "no aspect"),
  ];
  return `Corrected: ${parts.filter(Boolean).join(", ") || "an opinion"}`;
}

function signs(chosen, about, correct) {
  const options = Object.entries(POLARITIES).map(([polarity, { sign, name }]) => [
    polarity,
    h("span", { role: "img", "aria-label": name, title: name }, sign),
  ]);
  const group = choice(`Polarity of “${about}”`, options, chosen, correct);
  group.classList.add("signs");
  return group;
}
