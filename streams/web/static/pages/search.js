// Products by name, and reviews by meaning. Hits can be accepted or rejected, and the search followed.

import { canWrite, get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { currentFilter, go, links } from "../core/links.js";
import { filterBar, withinPicker } from "../parts/filter.js";
import { follow } from "../parts/follow.js";
import { byline, words } from "../parts/review.js";
import { productLink } from "../parts/search-box.js";
import { button, card, empty, heading, later, paged } from "../parts/widgets.js";

const HITS = 60;
const A_PAGE = 15;
const PRODUCTS = 8;
const EXAMPLES_OFFERED = 3;

/** For each text searched in this tab, the hits that were judged, by their reviews' ids. */
const judgements = new Map();

export async function searchPage({ text = "", category, product, language }, signal) {
  if (!text.trim()) {
    const advice =
      "Type a product's name in the search box, or something that customers might say.";
    return [heading("Search"), h(".card", empty("search", "What are you looking for?", advice))];
  }
  const [corpora, products, own] = await Promise.all([
    get("categories"),
    get("products", { text, category, limit: PRODUCTS }),
    product && get("products", { product }),
  ]);
  const narrow = (category) => go({ category, product: null, language: null });
  const matches = products.map((each) => productLink(each, links.product(each)));
  return [
    heading(`“${text}”`, {
      above: "Search",
      actions: withinPicker("Search within", corpora, { category, product: own?.[0] }, narrow),
    }),
    filterBar({ category, product_id: product }),
    matches.length > 0 && card("Products", {}, h(".found", matches)),
    hitsCard({ text, category, product, language }, signal),
  ];
}

function hitsCard(query, signal) {
  if (!judgements.has(query.text)) judgements.set(query.text, new Map());
  const judged = judgements.get(query.text);
  const [actions, tally] = [h(".contents"), h("span.note.tally", { role: "status" })];
  const recount = () => {
    const accepted = [...judged.values()].filter((each) => each.accepted).length;
    fill(tally, judged.size > 0 && `${accepted} accepted, ${judged.size - accepted} rejected`);
  };
  const content = async () => {
    const found = await get("search", { ...currentFilter(), ...query, top: HITS }, signal);
    if (!found.length)
      return empty("search", "No review says that", "Try other words, or a wider filter.");
    const reviews = await get("reviews", { review_id: found.map((hit) => hit.review_id) }, signal);
    const sentences = new Map(found.map((hit) => [hit.review_id, hit.sentence]));
    const hits = reviews.map((review) => ({
      ...review,
      sentence: sentences.get(review.review_id),
    }));
    const start = () => follow({ name: query.text, ...lesson(hits, judged) });
    fill(actions, canWrite() && [tally, button("Follow this search", start, ".primary")]);
    recount();
    const load = async (cursor) => {
      const end = (cursor ?? 0) + A_PAGE;
      const rows = hits.slice(end - A_PAGE, end).map((hit) => hitRow(hit, judged, recount));
      return [rows, end < hits.length ? end : null];
    };
    return paged(load, null, "hits");
  };
  const note =
    `Up to ${count(HITS, "review")} that say it in any words, the nearest first.` +
    (canWrite() ? " To count them all, accept or reject a few and follow the search." : "");
  const place = later("Searching by meaning…", "Reviews cannot be searched", content);
  return card("Reviews", { note, actions }, place);
}

function hitRow(hit, judged, onJudged) {
  const isJudged = (accepted) => judged.get(hit.review_id)?.accepted === accepted;
  const toggle = (label, accepted) => {
    const judge = () => {
      if (isJudged(accepted)) judged.delete(hit.review_id);
      else judged.set(hit.review_id, { ...hit, accepted });
      draw();
      onJudged();
    };
    return button(label, judge, accepted ? ".positive" : ".negative", {
      "aria-pressed": String(isJudged(accepted)),
    });
  };
  const verdict = h(".choice.judging", { role: "group", "aria-label": "Does it say that?" });
  const draw = () => fill(verdict, toggle("Accept", true), toggle("Reject", false));
  return h(
    "article.review",
    { "data-id": hit.review_id },
    byline(hit),
    h(".sentence", h("p", { lang: hit.language, dir: "auto" }, hit.sentence), canWrite() && draw()),
    h("details", h("summary", "Whole review"), words(hit)),
  );
}

/**
 * What to teach the new aspect. With no hit accepted, the best that were not rejected stand in.
 * An aspect belongs to one category and language, so it goes where most of those hits are.
 */
function lesson(hits, judged) {
  const accepted = [...judged.values()].filter((each) => each.accepted);
  const unjudged = hits.filter((hit) => !judged.has(hit.review_id)).slice(0, EXAMPLES_OFFERED);
  const good = accepted.length ? accepted : unjudged;
  const corpora = Map.groupBy(
    good.length ? good : hits,
    (hit) => `${hit.language} ${hit.category}`,
  );
  const [[{ category, language }]] = [...corpora.values()].sort((a, b) => b.length - a.length);
  const sentences = (some) => [...new Set(some.map((hit) => hit.sentence))];
  const examples = sentences(good.filter((hit) => hit.language === language));
  const rejected = sentences([...judged.values()].filter((each) => !each.accepted));
  return {
    category,
    language,
    examples,
    rejected: rejected.filter((each) => !examples.includes(each)),
  };
}
