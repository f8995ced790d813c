// What exactly customers complain of, or praise. Each one opens its reviews and can be followed.

import { canWrite, get, withQuery } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, corpusName, count, number, percent, productName } from "../core/format.js";
import { currentFilter, currentPanel, currentPlace, go, links } from "../core/links.js";
import { showReviews } from "./evidence.js";
import { followButton } from "./follow.js";
import { button, card, empty, sayingWhy, unavailable, waiting } from "./widgets.js";

const LISTED = 30;
const MOST_READ = 50_000;
const KINDS = {
  problems: {
    title: "Problems",
    note: "What exactly goes wrong, the most harmful first.",
    nothing: "A problem is listed once two or three reviews complain of the same thing.",
    sample: 10_000,
  },
  strengths: {
    title: "Strengths",
    note: "What exactly is praised, the commonest first.",
    nothing: "A strength is listed once two or three reviews praise the same thing.",
    sample: 1000,
  },
};

/** The last answer to each question, which a redrawn page shows until the next one comes. */
const answers = new Map();

/**
 * A card that fills itself, since a first answer can take a minute and no page should wait for it.
 * `scopes` are { category, language } or { product_id, language }, and are read in turn.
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
  let [limit, drawn] = [shown, null];
  const draw = () => {
    const rows = interleaved(questions);
    const unread = questions.filter((question) => !answers.has(addressOf(question))).length;
    const state = JSON.stringify([rows, limit, unread]);
    if (state === drawn) return;
    drawn = state;
    const showMore = () => {
      const first = limit;
      limit += 2 * shown;
      draw();
      place.querySelectorAll(".problem > .opener")[first].focus();
    };
    const isMixed = scopes.length > 1 || new Set(rows.map(corpusName)).size > 1;
    const isSampled = rows.some((row) => row.out_of >= row.question.sample);
    const readMore = () => go({ read: "more" });
    fill(
      place,
      rows.slice(0, limit).map((row) => problemRow(row, isMixed)),
      unread > 0 && waiting(progress(unread, questions.length)),
      !unread && !rows.length && empty("check", `No ${list} found`, nothing),
      h(
        "footer",
        rows.length > limit && button("Show more", showMore),
        isSampled &&
          h(
            "p.note",
            `In the latest ${number(questions[0].sample)} reviews. `,
            list === "problems" && !isDeep && button("Read further back", readMore, ".link"),
          ),
      ),
    );
  };
  const load = async () => {
    draw();
    for (const question of questions) {
      await ask(question, signal);
      draw();
    }
  };
  const start = () =>
    load().catch((error) => {
      drawn = null;
      fill(place, unavailable(`The ${list} cannot be listed`, error, start));
    });
  start();
  return card(title, { note, actions }, place);
}

function progress(unread, all) {
  const step = all > 1 ? `category ${all - unread + 1} of ${all}` : "the reviews";
  return `Reading ${step}. The first time can take a minute.`;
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
function interleaved(questions) {
  const rows = questions.flatMap((question) =>
    (answers.get(addressOf(question)) ?? []).map((row) => ({ ...row, question })),
  );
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
  return h("article.problem", opener, follow(row));
}

const COST = "How far below the other reviews these are rated. It is no proof of cause.";

const lettersOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const isSame = (one, other) => lettersOf(one) === lettersOf(other);
const isFollowed = (row) => row.aspect && isSame(row.aspect, row.name);

/** A problem that is an aspect already leads to its trend instead. */
function follow(row) {
  if (row.question.list !== "problems") return null;
  if (isFollowed(row)) {
    const { product_id } = row.question;
    const trend = { aspect: row.aspect, to: "trend" };
    const href = product_id ? links.product({ product_id }, trend) : links.category(row, trend);
    return h("a.button", { href, "aria-label": `Trend: ${row.name}` }, "Trend");
  }
  return canWrite() && followButton({ ...row, examples: row.quotes });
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
    actions: follow(row),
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
