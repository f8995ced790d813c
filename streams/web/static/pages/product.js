// A product: how it fares against its category, over time, and in its customers' words.

import { intervalsCard } from "../charts/intervals.js";
import { trendCard } from "../charts/trend.js";
import { get, getFor } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, count, productName, shelfName, total } from "../core/format.js";
import { links } from "../core/links.js";
import { alertCard } from "../parts/alerts.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { evidenceButton } from "../parts/evidence.js";
import { reviewCard, sentenceOf } from "../parts/review.js";
import { card, chip, heading, languageChoice, updateOffer } from "../parts/widgets.js";
import { noAspects } from "./category.js";

const POINTS = 3;
const GOOD_QUOTE_LENGTH = 60;

export async function productPage({ id: product_id, language, aspect }, signal) {
  const product = await getFor({ product_id, language }, "aspects");
  const facts = [
    count(product.reviews, "review"),
    product.stars && `${product.stars.toFixed(2)} stars`,
    product.product_name && `id ${product_id}`,
  ];
  const top = heading(productName(product), {
    above: h("a", { href: links.category(product) }, shelfName(product)),
    below: facts.filter(Boolean).join(" · "),
    actions: [
      updateOffer((review) => review.product_id === product_id, signal),
      languageChoice(product.languages, product.language, (language) =>
        links.product({ product_id, language }),
      ),
      evidenceButton("button", product, {}, {}, "Read reviews"),
    ],
  });
  if (!product.aspects.length) return [top, await noAspects(product), await highlightsCard(product)];

  const { alerts } = await get("alerts", { product_id });
  const own = alerts.filter((alert) => alert.language === product.language);
  const [sides, trend, drivers, highlights] = await Promise.all([
    prosAndCons(product),
    trendCard(product, product.aspects, own, aspect, signal),
    getFor(product, "drivers"),
    highlightsCard(product),
  ]);
  const open = own.filter((alert) => alert.open).map((alert) => alertCard(alert, 0));
  return [
    top,
    open.length > 0 && h(".card.list", open),
    h(".columns.wide-first", intervalsCard(product), sides),
    h(".columns.wide-first", trend, driversCard(driverList([drivers]))),
    highlights,
  ];
}

async function prosAndCons(product) {
  const specific = product.aspects.filter((each) => each.aspect !== "overall");
  // Counting squares favours what is both often said and seldom contradicted.
  const most = (polarity, aspects) => {
    const weight = (each) => each[polarity] ** 2 / total(each);
    return aspects.filter(weight).sort((a, b) => weight(b) - weight(a)).slice(0, POINTS);
  };
  const cons = most("negative", specific.filter((each) => each.negative >= total(each) / 5));
  const pros = most("positive", specific.filter((each) => each.score > 0 && !cons.includes(each)));
  const side = async (title, polarity, aspects) => [
    h("h3.side", title),
    await Promise.all(aspects.map((aspect) => point(product, aspect, polarity))),
    !aspects.length && h("p.note", "Nothing stands out."),
  ];
  const sides = await Promise.all([side("Pros", "positive", pros), side("Cons", "negative", cons)]);
  return card("Pros and cons", {}, sides);
}

async function point(product, aspect, polarity) {
  const { reviews } = await getFor(product, "reviews", { aspect: aspect.aspect_id, polarity, limit: 10 });
  const worth = ({ confidence, sentence: [start, end] }) =>
    confidence - Math.abs(Math.log((end - start) / GOOD_QUOTE_LENGTH)) / 10;
  const [quote] = reviews
    .flatMap((review) => review.mentions.map((mention) => [review, mention]))
    .filter(([, mention]) => mention.aspect_id === aspect.aspect_id && mention.polarity === polarity)
    .sort(([, a], [, b]) => worth(b) - worth(a));
  const share = h("small", `${aspect[polarity]} of ${count(total(aspect), "review")}`);
  return evidenceButton(
    "point",
    product,
    { ...aspect, polarity },
    {},
    h("span", chip(polarity, capital(aspect.aspect)), share),
    quote && h("q", sentenceOf(...quote)),
  );
}

async function highlightsCard(product) {
  const { reviews } = await getFor(product, "highlights", { top: 4, words: 500 });
  const note = "The few reviews that together cover the most opinions.";
  const cards = reviews.map((review) => reviewCard(review, { product: false }));
  return reviews.length > 0 && card("Highlights", { note }, h(".highlights", cards));
}
