// A category: its problems, its aspects as a map, and its products side by side.

import { heatMapCard } from "../charts/heat-map.js";
import { hierarchy } from "../charts/hierarchy.js";
import { shadeLegend } from "../charts/shade.js";
import { trendCard } from "../charts/trend.js";
import { canWrite, get, getFor } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, count, number, percent } from "../core/format.js";
import { getFiltered, isFiltered, links } from "../core/links.js";
import { driverList, driversCard } from "../parts/drivers.js";
import { evidenceButton } from "../parts/evidence.js";
import { filterBar, noneKept } from "../parts/filter.js";
import { freshness } from "../parts/freshness.js";
import { problemsCard } from "../parts/problems.js";
import { reportButton } from "../parts/report.js";
import { card, empty, heading, languageChoice } from "../parts/widgets.js";

export async function categoryPage({ id, language }, signal) {
  const fresh = await freshness({ category: id }, signal);
  const view = await getFiltered({ category: id, language }, "aspects");
  const { category } = view;
  const scope = { category, language: view.language, reviews: view.reviews };
  const repeats = view.copies ? ` (and ${number(view.copies)} repeated on other products)` : "";
  const facts = [
    count(view.reviews, "review") + (isFiltered() ? "" : repeats),
    view.stars && `${view.stars.toFixed(2)} stars`,
    view.coverage && `${percent(view.coverage)} of mentions have an aspect`,
  ];
  const verb = canWrite() ? "Edit" : "See";
  const lexicon = h("a.button", { href: links.lexicon(scope) }, `${verb} aspects`);
  const actions = [
    fresh.element,
    languageChoice(
      fresh.corpora.filter((corpus) => corpus.reviews).map((corpus) => corpus.language),
      view.language,
      (language) => links.category({ category, language }),
    ),
    evidenceButton("button", scope, {}, {}, "Read reviews"),
    h("a.button", { href: links.compare({ category }) }, "Compare"),
    view.aspects.length > 0 && lexicon,
    reportButton(scope),
  ];
  const below = facts.filter(Boolean).join(" · ");
  const top = [heading(capital(category), { above: "Category", below, actions }), filterBar(scope)];
  if (!view.reviews) return [top, noneKept()];
  if (!view.aspects.length) {
    return [
      top,
      await noAspects(scope),
      problemsCard([scope], signal),
      await heatMapCard(scope, []),
    ];
  }

  const [heatMap, trend, drivers] = await Promise.all([
    heatMapCard(scope, view.aspects),
    get("alerts", { category, language: view.language }).then(({ alerts }) => {
      const here = alerts.filter((alert) => !alert.product_id);
      return trendCard(scope, view.aspects, here, signal);
    }),
    getFiltered(scope, "drivers"),
  ]);
  const note = "Sized by reviews, and scored from −1 (all complaints) to +1 (all praise).";
  const legend = shadeLegend("Complaints", "Praise");
  return [
    top,
    h(
      ".columns.wide-first",
      problemsCard([scope], signal, { shown: 5 }),
      driversCard(driverList([drivers])),
    ),
    card(
      "What customers talk about",
      { note, actions: legend },
      hierarchy(scope, view.aspects, signal),
    ),
    heatMap,
    trend,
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
