// A product: how it fares against its category, over time, and in its customers' words.

import { intervalsCard } from "../charts/intervals.js";
import { trendCard } from "../charts/trend.js";
import { get, getFor } from "../core/api.js";
import { h } from "../core/dom.js";
import { aspectName, capital, count, number, productName } from "../core/format.js";
import { links } from "../core/links.js";
import { alertCard } from "../parts/alerts.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { evidenceButton } from "../parts/evidence.js";
import { reviewCard } from "../parts/review.js";
import { card, chip, heading, languageChoice, updateOffer } from "../parts/widgets.js";
import { noAspects } from "./category.js";

const POINTS = 3;

export async function productPage({ id: product_id, language, aspect }, signal) {
  const whole = await getFor({ product_id }, "aspects");
  const view = language ? await getFor({ product_id, language }, "aspects") : whole;
  // The page covers every category of the product, and each aspect says which is its own.
  const product = { ...view, category: undefined, language };
  const facts = [
    count(product.reviews, "review"),
    product.stars && `${product.stars.toFixed(2)} stars`,
    product.product_name && `id ${product_id}`,
    product.updating && "updating, so these figures are not final",
  ];
  const categoryLink = (category, at) => [
    at > 0 && " · ",
    h("a", { href: links.category({ category, language }) }, capital(category)),
  ];
  const top = heading(productName(product), {
    above: view.categories.map(categoryLink),
    below: facts.filter(Boolean).join(" · "),
    actions: [
      updateOffer((review) => review.product_id === product_id, signal),
      whole.languages.length > 1 &&
        languageChoice(["", ...whole.languages], language ?? "", (language) =>
          links.product(product, { language }),
        ),
      evidenceButton("button", product, {}, {}, "Read reviews"),
    ],
  });
  if (!product.aspects.length) return [top, await noAspects(view), await highlightsCard(product)];

  const { alerts: own } = await get("alerts", { product: product_id, language });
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
  const content = [h("span", chip(polarity, aspectName({ ...point, aspect: point.name }, product.aspects)), share), h("q", point.quote)];
  return evidenceButton("point", product, { ...point, polarity }, {}, content);
}

async function highlightsCard(product) {
  const { reviews } = await getFor(product, "highlights", { top: 4, words: 500 });
  const note = "The few reviews that together cover the most opinions.";
  const cards = reviews.map((review) => reviewCard(review, { product: false }));
  return reviews.length > 0 && card("Highlights", { note }, h(".highlights", cards));
}
