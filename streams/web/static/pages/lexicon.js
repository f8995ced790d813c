// A category's lexicon: its aspects to curate, what has no aspect, its corrections and its history.

import { canWrite, get, getFor } from "../core/api.js";
import { h, icon } from "../core/dom.js";
import { capital, corpusName, count } from "../core/format.js";
import { go, links } from "../core/links.js";
import { correctedEntry } from "../parts/corrections.js";
import { follow } from "../parts/follow.js";
import { addTerms, merge, placeTerm, removeTerm, rename } from "../parts/lexicon-edits.js";
import { changesCard, expandable, versionsCard } from "../parts/lexicon-history.js";
import { problemsCard } from "../parts/problems.js";
import { button, card, choice, empty, heading, paged, picker } from "../parts/widgets.js";

const VIEWS = {
  aspects: { name: "Aspects", draw: aspectsCard },
  unplaced: { name: "With no aspect", draw: unplacedCards },
  corrections: { name: "Corrections", draw: correctionsCard, needsWriting: true },
};

export async function lexiconPage(place, signal) {
  const corpora = (await get("categories")).filter((corpus) => corpus.lexicon_version);
  if (!corpora.length) {
    const advice = "A category's aspects are learnt from its reviews once it has a few dozen.";
    const onward = canWrite() && h("a.button.primary", { href: "#/add" }, "Import reviews");
    return [heading("Lexicons"), h(".card", empty("lexicon", "No lexicons yet", advice, onward))];
  }
  const asked = place.id ? { category: place.id, language: place.language } : corpora[0];
  const [lexicon, history] = await Promise.all([
    getFor(asked, "lexicon", { version: place.version }),
    getFor(asked, "lexicon/versions"),
  ]);
  const versions = history.filter((each) => each.language === lexicon.language).reverse();
  lexicon.live = versions.find((each) => each.live).version;
  const isOwn = ({ category, language }) =>
    category === lexicon.category && language === lexicon.language;
  lexicon.reviews = corpora.find(isOwn)?.reviews;
  // What has no aspect, and what has been corrected, are known only under the live version.
  const offered = Object.keys(VIEWS).filter((name) => canWrite() || !VIEWS[name].needsWriting);
  const view = isLive(lexicon) && offered.includes(place.view) ? place.view : "aspects";
  const views = offered.map((name) => [name, VIEWS[name].name]);
  const [main, ...beside] = await Promise.all([
    VIEWS[view].draw(lexicon, signal),
    versionsCard(lexicon, versions),
    changesCard(lexicon, place),
  ]);
  return [
    top(lexicon, corpora),
    isLive(lexicon) &&
      h(
        "",
        choice("View", views, view, (chosen) => go({ view: chosen })),
      ),
    h(".columns.wide-first.from-top", main, h(".stack", beside)),
  ];
}

const isLive = (lexicon) => lexicon.version === lexicon.live;

function top(lexicon, corpora) {
  const options = corpora.map((corpus) => [links.lexicon(corpus), corpusName(corpus)]);
  const open = (link) => location.assign(link);
  const state = `Version ${lexicon.version}, ${isLive(lexicon) ? "live" : "no longer live"}`;
  const actions = [
    corpora.length > 1 && picker("Category", options, links.lexicon(lexicon), open),
    isLive(lexicon)
      ? h("a.button", { href: links.category(lexicon) }, "See the counts")
      : h("a.button", { href: links.lexicon(lexicon) }, "Open the live version"),
    isLive(lexicon) && canWrite() && button("New aspect", () => newAspect(lexicon), ".primary"),
  ];
  const below = `${state} · ${count(lexicon.aspects.length, "aspect")}`;
  return heading(corpusName(lexicon), { above: "Lexicon", below, actions });
}

function newAspect({ category, language }, term) {
  return follow({
    category,
    language,
    name: term ?? "",
    terms: term && [term],
    title: "New aspect",
    verb: "Add the aspect",
  });
}

function aspectsCard(lexicon) {
  const isEditable = isLive(lexicon) && canWrite();
  const note = isEditable && "Each edit first shows what it would move. All survive retraining.";
  const rows = lexicon.aspects.map((aspect) => aspectRow(lexicon, aspect, isEditable));
  return card("Aspects", { note }, h(".list", rows));
}

function aspectRow(lexicon, aspect, isEditable) {
  const terms = [...new Set([aspect, ...aspect.sub_aspects].flatMap((each) => each.terms))];
  const action = ([verb, open]) =>
    button(verb, () => open(lexicon, aspect), ".quiet", {
      "aria-label": `${verb}: ${aspect.name}`,
    });
  const removal = (term) => {
    const onclick = () => removeTerm(lexicon, term);
    return h("button", { "aria-label": `Remove ${term}`, onclick }, icon("close"));
  };
  const pill = (term) => h("span.term", term, isEditable && removal(term));
  const actions = Object.entries({ Rename: rename, Merge: merge, "Add terms": addTerms });
  const within = aspect.sub_aspects.map((each) => each.name).join(", ");
  const definition = ({ sub_aspect, examples: [example] = [] }) =>
    h(
      "p.note",
      sub_aspect ? [h("b", capital(sub_aspect)), ", a sub-aspect defined"] : "Defined",
      example ? ` by meaning, as in “${example}” ` : " by meaning. ",
      isLive(lexicon) &&
        h("a", { href: links.trend(lexicon, { aspect: aspect.name, sub_aspect }) }, "Trend"),
    );
  return h(
    "article.aspect",
    h("header", h("h3", capital(aspect.name)), isEditable && h(".actions", actions.map(action))),
    terms.length > 0 && h("p.chips", expandable(terms, pill)),
    within && h("p.note", `Sub-aspects: ${within}`),
    aspect.definitions.map(definition),
  );
}

async function unplacedCards(lexicon, signal) {
  const problems = problemsCard([lexicon], signal, {
    no_aspect: true,
    title: "Said often, with no aspect",
    note: "Complaints that no aspect counts yet. Follow one to make it an aspect.",
    nothing: "Every complaint that several reviews make is counted under an aspect.",
  });
  const action = (verb, term, open) =>
    button(verb, open, ".quiet", { "aria-label": `${verb}: ${term}` });
  const row = ({ term, reviews, complaints, sentence }) =>
    h(
      "article.aspect",
      h(
        "header",
        h(
          "h3",
          term,
          h("small", ` ${count(reviews, "review")}, ${count(complaints, "complaint")}`),
        ),
        canWrite() &&
          h(
            ".actions",
            action("Add to an aspect", term, () => placeTerm(lexicon, term)),
            action("New aspect", term, () => newAspect(lexicon, term)),
          ),
      ),
      h("blockquote", { lang: lexicon.language }, sentence),
    );
  const terms = await getFor(lexicon, "lexicon/unplaced");
  const none = empty("check", "No such terms", "Every term that comes up twice has an aspect.");
  const note = "The commonest in the latest reviews.";
  const list = terms.length ? h(".list", terms.map(row)) : none;
  return h(".stack", problems, card("Terms with no aspect", { note }, list));
}

async function correctionsCard({ category, language, aspects }) {
  const load = async (offset) => {
    const { reviews, next } = await get("feedback", { category, language, offset });
    return [reviews.map((each) => correctedEntry(each, aspects)), next];
  };
  const advice = "Open any count to read its sentences, and correct a wrong tag there.";
  const note = "The latest first. Withdrawing one also undoes what was learnt from it.";
  return card(
    "Corrections",
    { note },
    await paged(load, empty("quote", "No corrections yet", advice), "corrections"),
  );
}
