// The sentences behind a number, where one click corrects a wrong tag.

import { canWrite, get, getFor, path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, day, POLARITIES, productName, corpusName } from "../core/format.js";
import { reload } from "../core/links.js";
import { openDialog } from "./dialogs.js";
import { byline, marked, words } from "./review.js";
import { button, choice, empty, paged, picker, sayingWhy, toast } from "./widgets.js";

const FILTERS = [
  ["", "All"],
  ["positive", "Praise"],
  ["neutral", "Neutral"],
  ["negative", "Complaints"],
];

/** `about` may hold aspect_id, aspect, sub_aspect, polarity, week, and the aspect's own category. */
export async function showEvidence(within, about = {}) {
  const { aspect_id, sub_aspect, week, category, language } = about;
  const scope = category ? { ...within, category, language } : within;
  const relevant = (mention) =>
    (!aspect_id || mention.aspect_id === aspect_id) &&
    (!sub_aspect || mention.sub_aspect === sub_aspect);
  const found = h(".evidence");
  let corrected = false;
  let wanted;
  const lexicons = new Map();
  const show = async (polarity) => {
    wanted = polarity;
    const load = async (cursor) => {
      const query = { aspect: aspect_id, sub_aspect, polarity, week, cursor };
      const { reviews, next } = await getFor(scope, "reviews", query);
      const draw = async (review) => {
        const aspects = canWrite() ? await aspectsOf(review, lexicons) : [];
        return entry(review, scope, relevant, aspects, () => (corrected = true));
      };
      return [await Promise.all(reviews.map(draw)), next];
    };
    const list = await paged(load, empty("quote", "No such reviews", "Try another filter."));
    if (wanted === polarity) fill(found, list);
  };
  await show(about.polarity ?? "");
  const title = [about.aspect ?? "Reviews", sub_aspect].filter(Boolean).map(capital).join(" › ");
  const subject = scope.product_id ? productName(scope) : corpusName(scope);
  const note = week ? `${subject}, week of ${day(week)}` : subject;
  const hint = canWrite() && h("p.note", "Tagged wrongly? Correct it here.");
  const filters = h(".filters", choice("Polarity", FILTERS, wanted, show), hint);
  const drawer = openDialog("drawer", title, note, filters, found);
  drawer.addEventListener("close", () => corrected && reload());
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
