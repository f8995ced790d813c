// A product: how it fares against its category, over time, and in its customers' words.

import { intervalsCard } from "../charts/intervals.js";
import { trendCard } from "../charts/trend.js";
import { get, getFor } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, count, number, productName, shelfName } from "../core/format.js";
import { links } from "../core/links.js";
import { alertCard } from "../parts/alerts.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { evidenceButton } from "../parts/evidence.js";
import { reviewCard } from "../parts/review.js";
import { card, chip, heading, languageChoice, updateOffer } from "../parts/widgets.js";
import { noAspects } from "./category.js";

const POINTS = 3;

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
  if (!product.aspects.length)
    return [top, await noAspects(product), await highlightsCard(product)];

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
  const { pros, cons } = await getFor(product, "pros-and-cons", { points: POINTS });
  const side = (title, polarity, points) => [
    h("h3.side", title),
    points.map((point) => pointButton(product, point, polarity)),
    !points.length && h("p.note", "Nothing stands out."),
  ];
  return card("Pros and cons", {}, side("Pros", "positive", pros), side("Cons", "negative", cons));
}

function pointButton(product, point, polarity) {
  const share = h("small", `${number(point.reviews)} of ${count(point.out_of, "review")}`);
  const content = [h("span", chip(polarity, capital(point.aspect)), share), h("q", point.quote)];
  return evidenceButton("point", product, { ...point, polarity }, {}, content);
}

async function highlightsCard(product) {
  const { reviews } = await getFor(product, "highlights", { top: 4, words: 500 });
  const note = "The few reviews that together cover the most opinions.";
  const cards = reviews.map((review) => reviewCard(review, { product: false }));
  return reviews.length > 0 && card("Highlights", { note }, h(".highlights", cards));
}
