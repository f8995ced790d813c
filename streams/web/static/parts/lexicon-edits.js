// The dialogs that change a lexicon. Each shows what its change would move before it is made.

import { path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number, placeName } from "../core/format.js";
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

/** A list of aspects by name. One must be chosen, unless there is a label for choosing `none`. */
export function aspectField(label, name, aspects, none) {
  const byName = aspects.toSorted((a, b) => a.name.localeCompare(b.name));
  const options = byName.map((each) => h("option", { value: each.id }, each.name));
  const blank = h("option", { value: "" }, none);
  return field(label, h("select", { name, required: !none }, blank, options));
}

export function post({ category, language }, action, body) {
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

function previewed(lexicon, action, change, { title, note, verb, fields = [] }) {
  const bodyOf = (typed) => ({ ...change, ...Object.fromEntries(typed) });
  const confirm = async (body) => (await publish(lexicon, action, body), dialog.close());
  const box = previewingForm(lexicon, action, { fields, verb, bodyOf, confirm });
  const dialog = openDialog("question.wide", title, note, box);
  const first = box.querySelector("input, select");
  (first ?? box.lastChild).focus();
  if (!first) box.requestSubmit();
}

/**
 * A form whose button first previews a change, and then calls `confirm(body)` if the fields are
 * still the same. `bodyOf` turns the form's data into the body that both steps send.
 */
export function previewingForm(corpus, action, { fields, verb, bodyOf, confirm }) {
  const effect = h(".effect", { role: "status" });
  const submit = h("button.button.primary", "Preview");
  const body = () => bodyOf(new FormData(box));
  let seen = null;
  const forget = () => {
    seen = null;
    fill(effect);
    fill(submit, "Preview").disabled = false;
  };
  const act = async () => {
    if (seen) return confirm(seen);
    let asked, found;
    // The fields may be changed while the reviews are being tried.
    while (JSON.stringify(asked) !== JSON.stringify(body())) {
      fill(effect, waiting("Trying it on the reviews…"));
      found = await post(corpus, `${action}/preview`, (asked = body())).finally(forget);
    }
    seen = asked;
    fill(effect, effectOf(found));
    fill(submit, verb).disabled = !found.publishes;
  };
  const box = form([fields, effect], submit, act);
  box.addEventListener("input", () => seen && forget());
  box.addEventListener("change", ({ target }) => {
    if (target.matches("select") && box.checkValidity()) box.requestSubmit();
  });
  return box;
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
  const row = ({ before, after, gained, lost, ...place }) =>
    h(
      "tr",
      h("th", placeName(place)),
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
