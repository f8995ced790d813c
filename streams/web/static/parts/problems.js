// What exactly customers complain of, or praise. Each one opens its reviews and can be followed.

import { canWrite, get, withQuery } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, corpusName, count, number, percent, productName } from "../core/format.js";
import {
  currentFilter,
  currentPanel,
  currentPlace,
  go,
  links,
  openNextPage,
  pagesOpen,
} from "../core/links.js";
import { showReviews } from "./evidence.js";
import { follow } from "./follow.js";
import { button, card, empty, sayingWhy, unavailable, waiting } from "./widgets.js";

const LISTED = 30;
const MOST_READ = 50_000;
const FIRST_LOOK = 500;
const PATIENCE_MS = 1500;
const KINDS = {
  problems: {
    title: "Problems",
    note: "What exactly goes wrong, the most harmful first.",
    nothing: "A problem is listed once two or three reviews complain of the same thing.",
    sample: 10_000,
  },
  strengths: {
    title: "Strengths",
    note: "What exactly is praised. Common and specific praise comes first.",
    nothing: "A strength is listed once two or three reviews praise the same thing.",
    sample: 1000,
  },
};

/** The last answer to each question, which a redrawn page shows until the next one comes. */
const answers = new Map();

/**
 * A card that fills itself, since a first answer can take a minute and no page should wait for it.
 * `scopes` are { category, language } or { product_id, language }, and are read in turn. One that
 * has many `reviews`, and is slow to answer, first shows what its very latest reviews say.
 * `options` may set `list` to "strengths", `no_aspect`, how many are `shown`, and the card's
 * `title`, `note`, `actions` and what it says when there is `nothing`.
 */
export function problemsCard(scopes, signal, options = {}) {
  const { list = "problems", no_aspect, shown = 6, ...words } = options;
  const { title, note, actions, nothing, sample } = { ...KINDS[list], ...words };
  const isDeep = list === "problems" && currentPlace().read === "more";
  const questions = scopes.map(({ category, language, product_id }) => ({
    ...{ list, category, language, product_id, no_aspect },
    sample: isDeep ? MOST_READ : sample,
  }));
  const place = h(".problems");
  const failures = new Map();
  const rowsOpen = () => shown * (2 * pagesOpen(list) - 1);
  let [limit, drawn] = [rowsOpen(), null];
  const showMore = () => {
    const first = limit;
    openNextPage(list);
    limit = rowsOpen();
    draw();
    place.querySelectorAll(".problem > .opener")[first].focus();
  };
  const draw = () => {
    const rows = interleaved(questions.flatMap(rowsSoFar));
    const unread = questions.filter((each) => !answers.has(addressOf(each)) && !failures.has(each));
    const state = JSON.stringify([rows, limit, unread, failures.size]);
    if (state === drawn) return;
    drawn = state;
    const isMixed = scopes.length > 1 || new Set(rows.map(corpusName)).size > 1;
    const sampled = rows.find((row) => row.out_of >= row.question.sample)?.question.sample;
    const canReadMore = list === "problems" && !isDeep && !unread.length;
    const [failure] = failures.values();
    const failed = `${rows.length ? "Some" : "The"} ${list} cannot be listed`;
    fill(
      place,
      unread.length > 0 && waiting(progress(unread[0], scopes.length > 1)),
      rows.slice(0, limit).map((row) => problemRow(row, isMixed)),
      failure && unavailable(failed, failure, load),
      !(unread.length || rows.length || failure) && empty("check", `No ${list} found`, nothing),
      h(
        "footer",
        rows.length > limit && button("Show more", showMore),
        sampled &&
          h(
            "p.note",
            `In the latest ${number(sampled)} reviews. `,
            canReadMore && button("Read further back", () => go({ read: "more" }), ".link"),
          ),
      ),
    );
  };
  const load = async () => {
    failures.clear();
    draw();
    for (const [at, question] of questions.entries()) {
      // If the first look fails, so will the full one, which reports it.
      const firstLook = () => ask({ ...question, sample: FIRST_LOOK }, signal).then(draw, () => {});
      const isLarge = scopes[at].reviews > 2 * FIRST_LOOK && !rowsSoFar(question).length;
      const timer = isLarge && setTimeout(firstLook, PATIENCE_MS);
      await ask(question, signal).catch((error) => failures.set(question, error));
      clearTimeout(timer);
      if (signal.aborted) return;
      draw();
    }
  };
  load();
  return card(title, { note, actions }, place);
}

function progress(question, isOneOfSeveral) {
  const subject = isOneOfSeveral ? `the reviews of ${capital(question.category)}` : "the reviews";
  return rowsSoFar(question).length
    ? `Reading further back in ${subject}, so this list will change.`
    : `Reading ${subject} by meaning. The first time can take a minute, and later visits are quick.`;
}

/** The rows that answer a question or, until they come, those of the largest smaller sample. */
function rowsSoFar(question) {
  const samples = [question.sample, KINDS[question.list].sample, FIRST_LOOK];
  const answered = samples
    .map((sample) => ({ ...question, sample }))
    .find((each) => answers.has(addressOf(each)));
  const rows = answered ? answers.get(addressOf(answered)) : [];
  return rows.map((row) => ({ ...row, question: answered }));
}

function addressOf({ list, product_id, ...rest }) {
  const query = { ...currentFilter(), ...rest, product: product_id, top: LISTED };
  return withQuery(`${list}/clauses`, Object.fromEntries(Object.entries(query).sort()));
}

async function ask(question, signal) {
  const address = addressOf(question);
  const rows = await get(address, {}, signal);
  answers.set(address, rows);
  return rows;
}

/** Each list is ranked on its own, so their firsts come first, and then their seconds. */
function interleaved(rows) {
  const weight = (row) => row.reviews * (0.5 + Math.max(row.stars_lost ?? 0, 0));
  return [...Map.groupBy(rows, corpusName).values()]
    .flatMap((own) => own.map((row, rank) => ({ ...row, rank })))
    .sort((a, b) => a.rank - b.rank || weight(b) - weight(a));
}

function problemRow(row, isMixed) {
  const where = [isMixed && corpusName(row), row.aspect && !isFollowed(row) && capital(row.aspect)];
  const quote = row.quotes.find((each) => !isSame(each, row.name));
  const hasCost = row.question.list === "problems" && row.stars_lost >= 0.05;
  const opener = h(
    "button.opener",
    { type: "button", onclick: () => sayingWhy(() => showProblem(row)) },
    h(
      "span.said",
      { lang: row.language },
      h("span", h("b", capital(row.name)), h("small", where.filter(Boolean).join(" · "))),
      quote && h("q", quote),
    ),
    h(
      "span.figures",
      h("strong", count(row.reviews, "review")),
      hasCost
        ? h("small", { title: COST }, `${row.stars_lost.toFixed(1)} ★ lower`)
        : h("small", `${percent(row.share)} of reviews`),
    ),
  );
  return h("article.problem", opener, actionFor(row));
}

const COST = "How far below the other reviews these are rated. It is no proof of cause.";

const lettersOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const isSame = (one, other) => lettersOf(one) === lettersOf(other);
const isFollowed = (row) => row.aspect && isSame(row.aspect, row.name);

/** A problem's button follows it or, if it is an aspect already, leads to its trend. */
function actionFor(row) {
  if (row.question.list !== "problems") return null;
  if (isFollowed(row)) {
    const href = links.trend({ ...row, product_id: row.question.product_id }, row);
    return h("a.button", { href, "aria-label": `Trend: ${row.name}` }, "Trend");
  }
  const { category, language, name, quotes: examples } = row;
  const start = () => follow({ category, language, name, examples });
  return canWrite() && button("Follow", start, "", { "aria-label": `Follow: ${name}` });
}

function showProblem(row) {
  const { question, name, review_ids, clauses } = row;
  const clauseOf = new Map(review_ids.map((id, at) => [id, clauses[at]]));
  const saysIt = (review) => (mention) => {
    const clause = Array.from(review[mention.field]).slice(...(mention.clause ?? mention.sentence));
    return clause.join("") === clauseOf.get(review.review_id);
  };
  const share = `${percent(row.share)} of ${count(row.out_of, "review")}`;
  return showReviews({
    panel: { kind: "problem", name, ...question },
    title: capital(name),
    note: (first) => `${question.product_id ? productName(first) : corpusName(row)} · ${share}`,
    scope: question,
    ids: review_ids,
    relevant: saysIt,
    actions: actionFor(row),
  });
}

/** Open the problem that an address names. New reviews may since have regrouped it. */
export async function reopenProblem({ kind, name, ...question }, signal) {
  const rows = answers.get(addressOf(question)) ?? (await ask(question, signal));
  const row = rows.find((each) => each.name === name);
  if (currentPanel().name !== name) return; // Another panel was opened during the wait.
  if (!row) throw new Error(`“${name}” is no longer listed under that name.`);
  await showProblem({ ...row, question });
}
