// A category: its aspects as a map, and its products side by side.

import { heatMapCard } from "../charts/heat-map.js";
import { hierarchy } from "../charts/hierarchy.js";
import { shadeLegend } from "../charts/shade.js";
import { trendCard } from "../charts/trend.js";
import { get, getFor } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, count, percent } from "../core/format.js";
import { links } from "../core/links.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { evidenceButton } from "../parts/evidence.js";
import { problemsCard } from "../parts/problems.js";
import { card, empty, heading, languageChoice, updateOffer } from "../parts/widgets.js";

const MARGINS = 90;

export async function categoryPage({ id, language }, signal) {
  const [view, corpora] = await Promise.all([
    getFor({ category: id, language }, "aspects"),
    get("categories"),
  ]);
  const { category } = view;
  const scope = { category, language: view.language };
  const own = corpora.filter((corpus) => corpus.category === category && corpus.reviews);
  const facts = [
    count(view.reviews, "review"),
    view.stars && `${view.stars.toFixed(2)} stars`,
    view.updating && "updating, so these figures are not final",
    view.coverage && `${percent(view.coverage)} of mentions have an aspect`,
  ];
  const actions = [
    updateOffer((review) => review.category === category, signal),
    languageChoice(
      own.map((corpus) => corpus.language),
      view.language,
      (language) => links.category({ category, language }),
    ),
    evidenceButton("button", scope, {}, {}, "Read reviews"),
    view.aspects.length > 0 && h("a.button", { href: links.lexicon(scope) }, "Edit aspects"),
  ];
  const below = facts.filter(Boolean).join(" · ");
  const top = heading(capital(category), { above: "Category", below, actions });
  if (!view.aspects.length) return [top, await noAspects(scope), await heatMapCard(scope, [])];

  const [heatMap, trend, drivers] = await Promise.all([
    heatMapCard(scope, view.aspects),
    get("alerts", { category }).then(({ alerts }) => {
      const here = alerts.filter((alert) => alert.language === view.language && !alert.product_id);
      return trendCard(scope, view.aspects, here, null, signal);
    }),
    getFor(scope, "drivers"),
  ]);
  const width = document.getElementById("page").clientWidth - MARGINS;
  const note = "Sized by reviews, and scored from −1 (all complaints) to +1 (all praise).";
  const legend = shadeLegend("Complaints", "Praise");
  return [
    top,
    problemsCard([scope], signal),
    card(
      "What customers talk about",
      { note, actions: legend },
      hierarchy(scope, view.aspects, width),
    ),
    heatMap,
    h(".columns.wide-first", trend, driversCard(driverList([drivers]))),
  ];
}

export async function noAspects({ category, language }) {
  const versions = await getFor({ category }, "lexicon/versions");
  const last = versions.findLast((each) => each.language === language);
  const advice = last?.version
    ? "These reviews mention none of the lexicon's aspects."
    : (last?.reason ??
      "They are learnt once a few dozen reviews have text in a language that has a model. " +
        "Until then reviews are stored, and counted by their stars.");
  return h(".card", empty("lexicon", "No aspects yet", advice));
}
