// The dialogs that change a lexicon. Each shows what its change would move before it is made.

import { path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, count, number } from "../core/format.js";
import { reload, remember } from "../core/links.js";
import { ask, form, openDialog } from "./dialogs.js";
import { chip, field, toast, waiting } from "./widgets.js";

const ASPECTS_SHOWN = 8;

export function rename(lexicon, aspect) {
  const fields = field("Name", h("input", { name: "name", value: aspect.name, required: true }));
  const note = "Its history stays with it, and no review moves.";
  ask({ title: `Rename: ${aspect.name}`, note, verb: "Rename", fields }, ({ name }) =>
    publish(lexicon, "edits", { edit: "rename", aspect: aspect.id, name }),
  );
}

export function merge(lexicon, aspect) {
  const others = lexicon.aspects.filter((each) => each !== aspect);
  previewed(
    lexicon,
    "edits",
    { edit: "merge", aspect: aspect.id },
    {
      title: `Merge: ${aspect.name}`,
      note: "The other aspect keeps its name, and gains these terms.",
      verb: "Merge",
      fields: aspectField("Into", "into", others),
    },
  );
}

export function addTerms(lexicon, aspect) {
  const terms = h("input", { name: "term", required: true, autocomplete: "off" });
  previewed(
    lexicon,
    "edits",
    { edit: "add-term", aspect: aspect.id },
    {
      title: `Add terms: ${aspect.name}`,
      note: "Each leaves any other aspect, and counts wherever it occurs.",
      verb: "Add",
      fields: field("Terms, with commas between them", terms),
    },
  );
}

export function placeTerm(lexicon, term) {
  previewed(
    lexicon,
    "edits",
    { edit: "add-term", term },
    {
      title: `Give “${term}” an aspect`,
      note: "It will count there wherever it occurs.",
      verb: "Add",
      fields: aspectField("Aspect", "aspect", lexicon.aspects),
    },
  );
}

export function removeTerm(lexicon, term) {
  const words = { title: `Remove “${term}”`, note: "It will count towards no aspect." };
  previewed(lexicon, "edits", { edit: "remove-term", term }, { ...words, verb: "Remove" });
}

export function rollBack(lexicon, version) {
  const title = `Roll back to version ${version}`;
  const note = "It is published again under a new number, so this too can be undone.";
  previewed(lexicon, "rollback", { version }, { title, note, verb: "Roll back" });
}

function aspectField(label, name, aspects) {
  const byName = aspects.toSorted((a, b) => a.name.localeCompare(b.name));
  const options = byName.map((each) => h("option", { value: each.id }, each.name));
  return field(label, h("select", { name, required: true }, h("option"), options));
}

function post({ category, language }, action, body) {
  return send("POST", `${path`categories/${category}`}/lexicon/${action}`, body, { language });
}

/** `lexicon.live` is the number of the live version, which an edit that changes nothing returns. */
async function publish(lexicon, action, body) {
  const { version } = await post(lexicon, action, body);
  if (version === lexicon.live) return toast("That changes nothing, so no version was made.");
  toast(`Version ${version} is live.`);
  remember({ version: null, old: null, new: null });
  reload();
}

/** The dialog's button first previews the change, and then makes it if the fields are the same. */
function previewed(lexicon, action, change, { title, note, verb, fields = [] }) {
  const [effect, submit] = [
    h(".effect", { role: "status" }),
    h("button.button.primary", "Preview"),
  ];
  const body = () => ({ ...change, ...Object.fromEntries(new FormData(box)) });
  let seen = null;
  const forget = () => {
    seen = null;
    fill(effect);
    fill(submit, "Preview").disabled = false;
  };
  const act = async () => {
    if (seen) return (await publish(lexicon, action, seen), dialog.close());
    let asked, found;
    fill(effect, waiting("Trying it on the reviews…"));
    // The fields may be changed while the reviews are being tried.
    while (JSON.stringify(asked) !== JSON.stringify(body())) {
      found = await post(lexicon, `${action}/preview`, (asked = body())).finally(forget);
    }
    seen = asked;
    fill(effect, effectOf(found));
    fill(submit, verb).disabled = !found.publishes;
  };
  const box = form([fields, effect], submit, act);
  box.addEventListener("input", () => seen && forget());
  box.addEventListener("change", ({ target }) => target.matches("select") && box.requestSubmit());
  const dialog = openDialog("question.wide", title, note, box);
  const first = box.querySelector("input, select");
  (first ?? submit).focus();
  if (!first) box.requestSubmit();
}

function effectOf({ publishes, diff, reviews, sampled, changed, aspects, examples }) {
  if (!publishes) return h("p", "That changes nothing: the lexicon is like this already.");
  const quoted = (terms) => terms.map((term) => `“${term}”`).join(", ");
  const among = sampled && sampled < reviews ? ` of the latest ${number(sampled)}` : "";
  const example = ({ polarity, sentence, before, after }) =>
    h(
      "article",
      chip(polarity, `${before ?? "no aspect"} → ${after ?? "no aspect"}`),
      h("blockquote", sentence),
    );
  return [
    h(
      "h3",
      changed
        ? `${count(changed, "review")}${among} would change`
        : `No review${among} would change`,
    ),
    diff.pinned.length > 0 &&
      h(
        "p.note",
        `Already there, and from now on counted wherever it occurs: ${quoted(diff.pinned)}.`,
      ),
    aspects.length > 0 && countsTable(aspects),
    examples.length > 0 && h(".examples-moved", examples.map(example)),
  ];
}

function countsTable(aspects) {
  const row = ({ aspect, before, after, gained, lost }) =>
    h(
      "tr",
      h("th", capital(aspect)),
      h("td.figure", number(before)),
      h("td.figure", gained > 0 && `+${number(gained)}`),
      h("td.figure.lost", lost > 0 && `−${number(lost)}`),
      h("td.figure", h("b", number(after))),
    );
  const head = ["Now", "Gains", "Loses", "Then"].map((name) => h("th.figure", name));
  const rest = aspects.length - ASPECTS_SHOWN;
  return [
    h(
      "table.plain",
      h("thead", h("tr", h("th", "Reviews of"), head)),
      h("tbody", aspects.slice(0, ASPECTS_SHOWN).map(row)),
    ),
    rest > 0 && h("p.note", `And smaller changes to ${count(rest, "other aspect")}.`),
  ];
}
