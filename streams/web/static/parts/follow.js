// Follow a problem or a search: make it an aspect, so that it is counted and has a trend and alerts.

import { getFor, path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, corpusName, count, total } from "../core/format.js";
import { links, NO_FILTER, reload } from "../core/links.js";
import { form, openDialog } from "./dialogs.js";
import { button, field, waiting } from "./widgets.js";

const LONGEST_NAME = 100;
const POLL_MS = 700;

/** `subject` is what `follow` takes. */
export function followButton(subject) {
  return button("Follow", () => follow(subject), "", { "aria-label": `Follow: ${subject.name}` });
}

/** `examples` are sentences that say it, and `rejected` are those that only seem to. */
export function follow({ category, language, name, examples = [], rejected = [], ...more }) {
  const { terms, title = "Follow as an aspect", verb = "Follow" } = more;
  const corpus = { category, language };
  const boxes = examples.map((value) => h("input", { type: "checkbox", value, checked: true }));
  const named = h("input", { name: "name", value: name, required: true, maxlength: LONGEST_NAME });
  const fields = [
    field("Name of the aspect", named),
    boxes.length > 0 &&
      h(
        "fieldset.examples",
        h("legend", "Sentences that say it"),
        boxes.map((box) => h("label", box, h("span", { lang: language }, box.value))),
      ),
    !boxes.length &&
      field("Sentences that say it, one a line", h("textarea", { name: "typed", rows: 4 })),
    rejected.length > 0 &&
      h("p.note", `It also learns from ${count(rejected.length, "rejected hit")}.`),
  ];
  const create = async ({ name, typed = "" }) => {
    const kept = boxes.filter((box) => box.checked).map((box) => box.value);
    kept.push(...typed.split("\n").filter((line) => line.trim()));
    const edit = { edit: "add-aspect", name: name.trim(), examples: kept, rejected, terms };
    await send("POST", path`categories/${category}/lexicon/edits`, edit, { language });
    const outcome = h(".outcome", { role: "status", tabindex: -1 }, waiting("Counting it…"));
    box.replaceWith(outcome);
    outcome.focus();
    reload();
    const said = await counted(corpus, edit.name).catch((error) => h("p.fault", error.message));
    fill(outcome, said);
  };
  const box = form(fields, h("button.button.primary", verb), create);
  const note = `It becomes an aspect of ${corpusName(corpus)}: counted in past and future reviews, with a trend and alerts.`;
  openDialog("question", title, note, box);
  named.select();
}

/** Wait until the stored reviews have been filed by the new lexicon, and say what it found. */
async function counted(corpus, name) {
  let view;
  while ((view = await getFor(corpus, "aspects")).updating) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
  const found = view.aspects.find((each) => each.aspect.toLowerCase() === name.toLowerCase());
  if (!found) {
    return h(
      "p",
      `“${name}” is now an aspect, but no review counts for it yet. Follow it again under that name with more sentences.`,
    );
  }
  const trend = links.category(corpus, { ...NO_FILTER, aspect: found.aspect, to: "trend" });
  return [
    h(
      "p",
      h("b", capital(found.aspect)),
      ` is now counted: ${count(found.negative, "complaint")} in ${count(total(found), "review")}.`,
    ),
    h("a.button.primary", { href: trend }, "See its trend and reviews"),
  ];
}
