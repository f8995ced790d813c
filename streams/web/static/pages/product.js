// A product: its problems, and how it fares against its category, over time and in its own reviews.

import { intervalsCard } from "../charts/intervals.js";
import { trendCard } from "../charts/trend.js";
import { get, getFor } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, corpusName, count, productName } from "../core/format.js";
import { getFiltered, links } from "../core/links.js";
import { alertCard } from "../parts/alerts.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { evidenceButton } from "../parts/evidence.js";
import { filterBar, noneKept } from "../parts/filter.js";
import { freshness } from "../parts/freshness.js";
import { problemsCard } from "../parts/problems.js";
import { reportButton } from "../parts/report.js";
import { reviewCard } from "../parts/review.js";
import { card, heading, languageChoice } from "../parts/widgets.js";
import { noAspects } from "./category.js";

const POINTS = 4;

export async function productPage({ id: product_id, language }, signal) {
  const scope = { product_id, language };
  const fresh = await freshness(scope, signal);
  const view = await getFiltered(scope, "aspects");
  // The page covers every category of the product, and each aspect says which is its own.
  const product = { ...view, category: undefined, language };
  const languages = [...new Set(fresh.corpora.map((corpus) => corpus.language))];
  const facts = [
    count(product.reviews, "review"),
    product.stars && `${product.stars.toFixed(2)} stars`,
    product.product_name && `id ${product_id}`,
  ];
  const categoryLink = (category, at) => [
    at > 0 && " · ",
    h("a", { href: links.category({ category, language }) }, capital(category)),
  ];
  const title = heading(productName(product), {
    above: view.categories.map(categoryLink),
    below: facts.filter(Boolean).join(" · "),
    actions: [
      fresh.element,
      languages.length > 1 &&
        languageChoice(["", ...languages], language ?? "", (language) =>
          links.product(product, { language }),
        ),
      evidenceButton("button", product, {}, {}, "Read reviews"),
      h("a.button", { href: links.compare({ by: "product", a: product_id }) }, "Compare"),
      reportButton(scope),
    ],
  });
  const top = [title, filterBar(scope)];
  if (!product.reviews) return [top, noneKept()];
  const sides = () =>
    h(
      ".columns",
      problemsCard([product], signal, { shown: POINTS }),
      problemsCard([product], signal, { shown: POINTS, list: "strengths" }),
    );
  if (!product.aspects.length) {
    return [top, await noAspects(view), sides(), await highlightsCard(product)];
  }

  const { alerts: own } = await get("alerts", { product: product_id, language });
  const [trend, drivers, highlights] = await Promise.all([
    withAddedSubAspects(product.aspects).then((all) => trendCard(product, all, own, signal)),
    getFiltered(product, "drivers"),
    highlightsCard(product),
  ]);
  const open = own.filter((alert) => alert.open).map((alert) => alertCard(alert, 0));
  return [
    top,
    open.length > 0 && h(".card.list", open),
    sides(),
    h(".columns.wide-first", intervalsCard(product), driversCard(driverList([drivers]))),
    trend,
    highlights,
  ];
}

/** Give each aspect the sub-aspects that the shop has added to it, since each has its own trend. */
async function withAddedSubAspects(aspects) {
  const lexicons = new Map();
  for (const [name, [corpus]] of Map.groupBy(aspects, corpusName)) {
    lexicons.set(name, await getFor(corpus, "lexicon"));
  }
  return aspects.map((aspect) => {
    const listed = lexicons.get(corpusName(aspect)).aspects.find(({ id }) => id === aspect.aspect_id);
    const added = listed?.definitions.filter((each) => each.sub_aspect) ?? [];
    return { ...aspect, sub_aspects: added.map((each) => ({ name: each.sub_aspect })) };
  });
}

async function highlightsCard(product) {
  const { reviews } = await getFiltered(product, "highlights", { top: 4, words: 500 });
  const note = "The few reviews that together cover the most opinions.";
  const cards = reviews.map((review) => reviewCard(review, { product: false }));
  return reviews.length > 0 && card("Highlights", { note }, h(".highlights", cards));
}
