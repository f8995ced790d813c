// Import a file and read its report, or paste a review to see it tagged.

import { canWrite, get, path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, languageName, percent } from "../core/format.js";
import { form } from "../parts/dialogs.js";
import { earlierImportsCard, reportCard } from "../parts/import-report.js";
import { words } from "../parts/review.js";
import { chooseMended, uploadCard } from "../parts/upload.js";
import { card, chip, field, heading } from "../parts/widgets.js";

const EXAMPLE = "The quality is superb and it looks lovely, but the price is too high.";

// It outlives the page, so that switching the theme does not empty it.
const pasted = h("textarea", { name: "text", rows: 4, placeholder: EXAMPLE });
let pastedInto;

/** The page shows the report of the import that has this `id`, or else of the latest one. */
export async function addPage({ id }, signal) {
  const categories = [...new Set((await get("categories")).map((row) => row.category))];
  if (!canWrite()) {
    return [heading("Try it", { below: "See how a review is read." }), tryCard(categories)];
  }
  const reports = await get("imports");
  const report = id
    ? (reports.find((each) => each.id === id) ?? (await get(path`imports/${id}`)))
    : reports[0];
  const reported = report && (await reportCard(report, signal, chooseMended));
  const cards = [uploadCard(categories), reported];
  if (id || report?.state === "running") cards.reverse();
  return [
    heading("Import", { below: "Bring in a file of reviews, or see how one review is read." }),
    h(
      ".columns.wide-first.from-top",
      h(".stack", cards),
      h(".stack", tryCard(categories), reports.length > 1 && earlierImportsCard(reports, report)),
    ),
  ];
}

function tryCard(categories) {
  const result = h(".result", { role: "status" });
  const option = (value) => h("option", { value, selected: value === pastedInto }, capital(value));
  const fields = [
    field("Review", pasted),
    categories.length > 0 &&
      field("Use the aspects of", h("select", { name: "category" }, categories.map(option))),
  ];
  const tag = async ({ text, category }) => {
    pastedInto = category;
    fill(result);
    const review = await send("POST", "tag", { text: text.trim() || EXAMPLE, category });
    fill(result, tagged(review, Boolean(category)));
  };
  const box = form(fields, h("button.button.primary", "Tag it"), tag);
  return card("Paste a review", { note: "Nothing is stored." }, box, result);
}

function tagged(review, hasCategory) {
  const language = languageName(review.language);
  if (!review.mentions.length) {
    const why = review.model
      ? "It gives no opinion of anything in particular."
      : `There is no model for its language (${language}).`;
    return [words(review), h("p.note", why)];
  }
  const row = (mention) =>
    h(
      "tr",
      h("td", chip(mention.polarity, mention.term)),
      review.lexicon && h("td", mention.aspect ?? h("span.note", "None fits")),
      h("td.wide-only", mention.opinion),
      h("td.figure", percent(mention.confidence)),
    );
  const head = h(
    "tr",
    h("th", "Mention"),
    review.lexicon && h("th", "Aspect"),
    h("th.wide-only", "Opinion"),
    h("th.figure", "Confidence"),
  );
  const noLexicon = hasCategory
    ? `No aspects are shown, since ${capital(review.category)} has learnt none in ${language} yet.`
    : "No aspects are shown, since they are learnt from your own reviews. Import some first.";
  return [
    words(review),
    h("table.plain", h("thead", head), h("tbody", review.mentions.map(row))),
    !review.lexicon && h("p.note", noLexicon),
  ];
}
