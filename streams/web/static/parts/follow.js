// Follow a problem or a search: make it an aspect, so that it is counted and has a trend and alerts.

import { getFor } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { corpusName, count, placeName, total } from "../core/format.js";
import { links, NO_FILTER, reload } from "../core/links.js";
import { sleep } from "../core/live.js";
import { openDialog } from "./dialogs.js";
import { aspectField, post, previewingForm } from "./lexicon-edits.js";
import { field, waiting } from "./widgets.js";

const LONGEST_NAME = 100;
const POLL_MS = 700;

/**
 * Open the dialog that makes an aspect, or a sub-aspect, once it has shown what that would take.
 * `examples` are sentences that say it, and `rejected` are those that only seem to.
 */
export async function follow({ category, language, name, examples = [], rejected = [], ...more }) {
  const { terms, title = "Follow as an aspect", verb = "Follow" } = more;
  const corpus = { category, language };
  const { aspects } = await getFor(corpus, "lexicon");
  const named = h("input", { name: "name", value: name, required: true, maxlength: LONGEST_NAME });
  const fields = [
    field("Name of the aspect", named),
    aspectField("Count it within", "aspect", aspects, "No other aspect"),
    examplesField(examples, language),
    rejected.length > 0 &&
      h("p.note", `It also learns from ${count(rejected.length, "rejected hit")}.`),
  ];
  const bodyOf = (typed) => ({
    edit: "add-aspect",
    name: typed.get("name").trim(),
    aspect: typed.get("aspect") || null,
    examples: typed
      .getAll("examples")
      .flatMap((text) => (examples.length ? text : text.split("\n")))
      .filter((text) => text.trim()),
    rejected,
    terms,
  });
  const confirm = async (edit) => {
    await post(corpus, "edits", edit);
    const outcome = h(".outcome", { role: "status", tabindex: -1 }, waiting("Counting it…"));
    box.replaceWith(outcome);
    outcome.focus();
    reload();
    fill(outcome, await counted(corpus, edit).catch((error) => h("p.fault", error.message)));
  };
  const box = previewingForm(corpus, "edits", { fields, verb, bodyOf, confirm });
  const note = `It will be counted in all the reviews of ${corpusName(corpus)}, past and future, with a trend and alerts.`;
  openDialog("question.wide", title, note, box);
  named.select();
  if (name) box.requestSubmit();
}

/** Sentences that were found can be ticked off. If there are none, they are typed. */
function examplesField(examples, lang) {
  if (!examples.length) {
    return field("Sentences that say it, one a line", h("textarea", { name: "examples", rows: 4 }));
  }
  const row = (value) =>
    h(
      "label",
      h("input", { type: "checkbox", name: "examples", value, checked: true }),
      h("span", { lang }, value),
    );
  return h("fieldset.examples", h("legend", "Sentences that say it"), examples.map(row));
}

/** Wait until the stored reviews have been filed by the new lexicon, and say what it found. */
async function counted(corpus, { name, aspect: within }) {
  let view;
  while ((view = await getFor(corpus, "aspects")).updating) await sleep(POLL_MS);
  const isNamed = (other) => other.toLowerCase() === name.toLowerCase();
  const whole = view.aspects.find((each) =>
    within ? each.aspect_id === within : isNamed(each.aspect),
  );
  const found = within ? whole?.sub_aspects.find((each) => isNamed(each.name)) : whole;
  if (!found) {
    const advice = "Follow it again under that name, with more sentences.";
    return h("p", `“${name}” is now an aspect, but no review counts for it yet. ${advice}`);
  }
  const place = { aspect: whole.aspect, sub_aspect: found.name };
  const tally = `${count(found.negative, "complaint")} in ${count(total(found), "review")}`;
  const href = links.trend(corpus, place, NO_FILTER);
  return [
    h("p", h("b", placeName(place)), ` is now counted: ${tally}.`),
    h("a.button.primary", { href }, "See its trend and reviews"),
  ];
}
