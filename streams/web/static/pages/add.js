// Paste a review to see it tagged, or import a file.

import { access, canWrite, get, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, languageName, percent } from "../core/format.js";
import { form } from "../parts/dialogs.js";
import { words } from "../parts/review.js";
import { card, chip, field, heading } from "../parts/widgets.js";

const EXAMPLE = "The quality is superb and it looks lovely, but the price is too high.";

export async function addPage() {
  const categories = [...new Set((await get("categories")).map((row) => row.category))];
  return [
    heading(canWrite() ? "Try and import" : "Try it", { below: "See how reviews are read." }),
    h(".columns.from-top", tryCard(categories), canWrite() && importCard(categories)),
  ];
}

function tryCard(categories) {
  const result = h(".result", { role: "status" });
  const options = categories.map((name) => h("option", { value: name }, capital(name)));
  const fields = [
    field("Review", h("textarea", { name: "text", rows: 4, placeholder: EXAMPLE })),
    categories.length > 0 &&
      field("Use the aspects of", h("select", { name: "category" }, options)),
  ];
  const tag = async ({ text, category }) =>
    fill(result, tagged(await send("POST", "tag", { text: text.trim() || EXAMPLE, category })));
  const box = form(fields, h("button.button.primary", "Tag it"), tag);
  return card("Paste a review", { note: "Nothing is stored." }, box, result);
}

function tagged(review) {
  const row = (mention) =>
    h(
      "tr",
      h("td", chip(mention.polarity, mention.term)),
      h("td", mention.aspect ?? "–"),
      h("td.wide-only", mention.opinion ?? "–"),
      h("td.figure", percent(mention.confidence)),
    );
  const head = h(
    "tr",
    h("th", "Mention"),
    h("th", "Aspect"),
    h("th.wide-only", "Opinion"),
    h("th.figure", "Confidence"),
  );
  const why = review.model
    ? "It gives no opinion of anything in particular."
    : `There is no model for its language (${languageName(review.language)}).`;
  const table = h("table.plain", h("thead", head), h("tbody", review.mentions.map(row)));
  return [words(review), review.mentions.length ? table : h("p.note", why)];
}

function importCard(categories) {
  const result = h(".result", { role: "status" });
  const optional = (name, placeholder, more) => h("input", { name, placeholder, ...more });
  const fields = [
    field("File", h("input", { type: "file", name: "file", required: true })),
    field("Category", optional("category", "As in the file", { list: "categories" })),
    h(
      "datalist",
      { id: "categories" },
      categories.map((value) => h("option", { value })),
    ),
    field("Column with the text", optional("column", "Found by itself")),
  ];
  const upload = async ({ file, category, column }) => {
    fill(result, h("p.note", "Importing. Learning a new category's aspects takes up to a minute."));
    const query = { name: file.name, category, column: column && `text=${column}` };
    const report = await send("POST", "imports", file, query).finally(() => fill(result));
    fill(
      result,
      h("h3", report.summary),
      report.failures.map((failure) => h("p.fault", failure)),
      report.notes.map((line) => h("p.note", line)),
      h("a.button", { href: "#/" }, "See the overview"),
    );
  };
  const note = "CSV, Excel, JSON, JSON Lines, XML or Parquet, up to 512 MB, with any column names.";
  const caution =
    access.demo && h("p.footnote", "This is the demo: what you import is not kept for long.");
  const box = form(fields, h("button.button.primary", "Import"), upload);
  return card("Import a file", { note }, box, result, caution);
}
