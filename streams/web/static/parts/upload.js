// Choose a file, see how it would be read, settle whatever it leaves open, and start its import.

import { access, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, count, day, number, productName } from "../core/format.js";
import { currentPlace } from "../core/links.js";
import { form } from "./dialogs.js";
import { rejectedRow } from "./import-report.js";
import { stars, words } from "./review.js";
import { button, card, field, picker, waiting } from "./widgets.js";

const MOST_BYTES = 512 * 1024 * 1024;
const CATEGORIES_NAMED = 4;
const FIELDS = {
  text: "Text",
  title: "Title",
  rating: "Rating",
  created_at: "Date",
  product_id: "Product id",
  product_name: "Product name",
  category: "Category",
  review_id: "Review id",
  user_id: "Customer id",
  region: "Region",
  language: "Language",
  helpful_votes: "Helpful votes",
  updated_at: "Date of edit",
  deleted: "Deleted",
  spans: "Spans",
};
const DATE_ORDERS = { "": "Automatic", dmy: "Day first", mdy: "Month first", ymd: "Year first" };

// These outlive the page, so that leaving it or switching the theme loses no file and no answer.
const automatic = (attributes) => h("input", { placeholder: "Automatic", ...attributes });
const dateOrders = Object.entries(DATE_ORDERS).map(([value, name]) => h("option", { value }, name));
const controls = {
  category: h("input", { list: "categories", placeholder: "As in the file", maxlength: 200 }),
  date_order: h("select", dateOrders),
  rating_scale: automatic({ type: "number", min: 1, max: 1000 }),
  lowest_rating: automatic({ type: "number", min: -1000, max: 1000 }),
  encoding: automatic(),
  source: h("input", { placeholder: "None", pattern: "[\\p{L}\\p{N}_.\\-]{1,100}" }),
};
const chooser = h("input", { type: "file", required: true, onchange: chooseFile });
const knownCategories = h("datalist", { id: "categories" });
const [status, shown] = [h("", { role: "status" }), h(".preview")];
const more = h(
  "details.options",
  { onchange: refresh },
  h("summary", "Dates, ratings, encoding and source"),
  h(
    "",
    field("Order of dates", controls.date_order),
    field("Best rating", controls.rating_scale),
    field("Worst rating", controls.lowest_rating),
    field("Encoding", controls.encoding),
    field("Source, to keep ids apart", controls.source),
  ),
);
const submit = h("button.button.primary", { disabled: true }, "Import");
const fields = [field("File", chooser), field("Category", controls.category), status, shown, more];
const box = form([...fields, knownCategories], submit, start);
/** The columns that the user has chosen for fields. An empty list turns a field off. */
let wishes = {};
/** The options that the next file starts with. */
let prepared = {};
let latestRequest = null;

export function uploadCard(categories) {
  const options = categories.map((value) => h("option", { value }));
  fill(knownCategories, options);
  const note = "CSV, Excel, JSON, JSON Lines, XML or Parquet, up to 512 MB, with any column names.";
  const caution =
    access.demo && h("p.footnote", "This is the demo: what you import is not kept for long.");
  return card("Import a file", { note }, box, caution);
}

/** Ask for a file of mended rows, and read it with the options that their own file had. */
export function chooseMended(options) {
  prepared = options;
  chooser.value = "";
  chooser.addEventListener("cancel", () => (prepared = {}), { once: true });
  chooser.scrollIntoView({ block: "center" });
  chooser.click();
}

function chooseFile() {
  const options = { category: [controls.category.value], ...prepared };
  prepared = {};
  return readWith(options);
}

/** Forget every answer, set these options, and preview the file again. */
function readWith(options) {
  wishes = {};
  for (const control of Object.values(controls)) control.value = "";
  for (const [option, values] of Object.entries(options)) set(option, values);
  fill(shown);
  return refresh();
}

function set(option, values) {
  if (option !== "column") {
    controls[option].value = values[0];
    more.open ||= more.contains(controls[option]);
    return;
  }
  const pairs = values.map((value) => value.split(/=(.*)/s));
  for (const [name, own] of Map.groupBy(pairs, ([name]) => name)) {
    wishes[name] = own.map(([, column]) => column).filter(Boolean);
  }
}

function query() {
  const column = Object.entries(wishes).flatMap(([name, columns]) =>
    (columns.length ? columns : [""]).map((each) => `${name}=${each}`),
  );
  const typed = Object.entries(controls).map(([name, control]) => [name, control.value.trim()]);
  return { name: chooser.files[0].name, column, ...Object.fromEntries(typed) };
}

/** Requests go one after another, and only the last one's answer is shown. */
function refresh() {
  const earlier = latestRequest;
  const isLatest = () => latestRequest === own;
  const preview = async () => {
    await earlier;
    const [file] = chooser.files;
    if (!isLatest()) return;
    if (!file) return [status, shown].forEach((each) => fill(each));
    if (file.size > MOST_BYTES) throw new Error(`${file.name} is over 512 MB. Split it.`);
    if (!controls.source.reportValidity()) return;
    fill(status, waiting(`Reading ${file.name}…`));
    const found = await send("POST", "imports/preview", file, query());
    if (!isLatest()) return;
    fill(status);
    fill(shown, previewOf(found));
    submit.disabled = Boolean(found.question);
    shown.querySelector(".asking")?.focus();
  };
  submit.disabled = true;
  const own = preview().catch((error) => isLatest() && fill(status, h("p.fault", error.message)));
  return (latestRequest = own);
}

async function start() {
  const [file] = chooser.files;
  fill(status, waiting(`Sending ${file.name}…`));
  const started = send("POST", "imports", file, { ...query(), wait: "false" });
  const { id } = await started.finally(() => fill(status));
  chooser.value = "";
  more.open = false;
  await readWith({});
  if (currentPlace().page === "add") location.assign(`#/add/${id}`);
}

function previewOf(found) {
  const isChanged = Object.keys(wishes).length > 0;
  const reset = () => readWith({ category: [controls.category.value] });
  return [
    found.question ? asking(found.question) : destination(found.categories),
    found.columns.length > 0 && [
      h("header", h("h3", "Columns"), isChanged && button("Undo my choices", reset, ".link")),
      columnList(found),
    ],
    wishes.review_id?.length > 0 &&
      h("p.fault", "Each row will replace any stored review that has the same id."),
    found.notes.map((note) => h("p.note", note)),
    found.doubts.map((doubt) => h(".doubt", h("p.note", doubt.text), answers(doubt))),
    !found.question && firstRows(found),
  ];
}

/** Says where the reviews go if no category is typed in. */
function destination(categories) {
  const names = Object.keys(categories).map((name) => `“${name}”`);
  if (!names.length || controls.category.value.trim()) return null;
  const rest = names.length - CATEGORIES_NAMED;
  const places =
    names.slice(0, CATEGORIES_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
  return h(
    "p.note.destination",
    `With no category given, these reviews go into ${places}. Each category learns its own aspects.`,
  );
}

function asking(question) {
  const text = capital(question.text.replace(/^[\p{L}\p{N}_.-]+: /u, "")); // After the file's name.
  const attributes = { role: "group", "aria-label": "Question", tabindex: -1 };
  return h(
    ".asking",
    attributes,
    h("h3", "How should this be read?"),
    h("p", text),
    answers(question),
  );
}

/** A column is named in the list of columns, so such an answer needs no control of its own. */
function answers(question) {
  const isInList = ({ option, needs_name }) => option === "column" && needs_name;
  const control = ({ label, option, values, needs_name }) => {
    const give = (given) => (set(option, given), refresh());
    if (!needs_name) return button(capital(label), () => give(values));
    const typed = controls[option].cloneNode();
    Object.assign(typed, { value: "", placeholder: "" });
    const use = button("Use", () => typed.value && typed.reportValidity() && give([typed.value]));
    typed.addEventListener("keydown", (event) => {
      if (event.key === "Enter") (event.preventDefault(), use.click());
    });
    return h(".typed", field(capital(label), typed), use);
  };
  const offered = question.answers.filter((answer) => !isInList(answer));
  const hint = `${offered.length ? "Or choose" : "You can choose"} in the list of columns.`;
  return h(".actions", offered.map(control), question.answers.some(isInList) && h("small", hint));
}

function columnList({ columns, fields }) {
  const isSettled = Object.keys(fields).length > 0;
  const taken = isSettled ? fields : wishes;
  const choose = (column) => (chosen) => {
    for (const [name, own] of Object.entries(taken)) {
      if (own.includes(column)) wishes[name] = own.filter((each) => each !== column);
    }
    // Only a text can be joined from several columns.
    if (chosen) wishes[chosen] = chosen === "text" ? [...(taken.text ?? []), column] : [column];
    return refresh();
  };
  const options = [["", isSettled ? "Extra field" : "Automatic"], ...Object.entries(FIELDS)];
  const row = ({ name, examples }) => {
    const use = Object.keys(FIELDS).find((each) => taken[each]?.includes(name)) ?? "";
    return h(
      `li${use ? ".used" : ""}`,
      h("", h("b", name), h("small", examples.join(" · ") || "Empty")),
      picker(`Use “${name}” as`, options, use, choose(name)),
    );
  };
  return h("ul.file-columns", columns.map(row));
}

function firstRows({ rows_tried, reviews, rejected, first_rejected }) {
  const review = (each) =>
    h(
      "article.review",
      h(
        "p.byline",
        each.rating && stars(each.rating),
        each.product_id && h("span", productName(each)),
        each.created_at && h("time", day(each.created_at)),
      ),
      words({ ...each, mentions: [] }),
    );
  return [
    reviews.length > 0 && [h("h3", "The first reviews, as read"), h(".list", reviews.map(review))],
    rejected > 0 && [
      h("h3", `${number(rejected)} of the first ${count(rows_tried, "row")} cannot be used`),
      h("p.note", "They will be set aside for you to mend. For example:"),
      h(".list.rejected", first_rejected.map(rejectedRow)),
    ],
  ];
}
