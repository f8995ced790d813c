// A category's lexicon: its aspects to curate, its versions, and what each changed.

import { canWrite, get, getFor, path, send } from "../core/api.js";
import { h, icon } from "../core/dom.js";
import { capital, count, day, number, corpusName } from "../core/format.js";
import { links, reload } from "../core/links.js";
import { ask } from "../parts/dialogs.js";
import { button, card, empty, field, heading, picker, toast } from "../parts/widgets.js";

const TERMS_SHOWN = 10;
const VERSIONS_SHOWN = 30;

export async function lexiconPage({ id: category, language, version }) {
  const corpora = (await get("categories")).filter((corpus) => corpus.lexicon_version);
  if (!corpora.length) {
    const advice = "A category's aspects are learnt from its reviews once it has a few dozen.";
    return [heading("Lexicons"), h(".card", empty("lexicon", "No lexicons yet", advice))];
  }
  const asked = category ? { category, language } : corpora[0];
  const [lexicon, versions, changes] = await Promise.all([
    getFor(asked, "lexicon", { version }),
    getFor(asked, "lexicon/versions"),
    getFor(asked, "lexicon/diff", { new: version }),
  ]);
  const own = versions.filter((each) => each.language === lexicon.language).reverse();
  const isLive = own.some((each) => each.live && each.version === lexicon.version);
  const options = corpora.map((corpus) => [links.lexicon(corpus), corpusName(corpus)]);
  const others = picker("Category", options, links.lexicon(lexicon), (link) =>
    location.assign(link),
  );
  const state = `Version ${lexicon.version}, ${isLive ? "live" : "no longer live"}`;
  const below = `${state} · ${count(lexicon.aspects.length, "aspect")}`;
  const note = "Each edit publishes a version, updates the reviews, and survives retraining.";
  const rows = lexicon.aspects.map((aspect) => aspectRow(lexicon, aspect, isLive && canWrite()));
  return [
    heading(corpusName(lexicon), { above: "Lexicon", below, actions: corpora.length > 1 && others }),
    h(
      ".columns.wide-first.from-top",
      card("Aspects", { note }, h(".list", rows)),
      h(".stack", versionsCard(lexicon, own), changesCard(lexicon, changes)),
    ),
  ];
}

async function publish(lexicon, action, body) {
  const address = `${path`categories/${lexicon.category}`}/lexicon/${action}`;
  const { version } = await send("POST", address, body, { language: lexicon.language });
  toast(`Version ${version} is live. Reviews are being updated.`);
  history.replaceState(null, "", links.lexicon(lexicon));
  reload();
}

function aspectRow(lexicon, aspect, editable) {
  const terms = [...new Set([aspect, ...aspect.sub_aspects].flatMap((each) => each.terms))];
  const edit = (title, note, verb, fields, change) =>
    ask({ title, note, verb, fields }, (values) =>
      publish(lexicon, "edits", { ...change, ...values }),
    );
  const action = (verb, note, control, kind) => {
    const open = () =>
      edit(`${verb}: ${aspect.name}`, note, verb, control(), { edit: kind, aspect: aspect.id });
    return button(verb, open, ".quiet", { "aria-label": `${verb}: ${aspect.name}` });
  };
  const input = (label, name, value) => () =>
    field(label, h("input", { name, value, required: true }));
  const others = () => {
    const rest = lexicon.aspects.filter((each) => each !== aspect);
    const options = rest.map(({ id, name }) => h("option", { value: id }, name));
    return field("Into", h("select", { name: "into", required: true }, h("option"), options));
  };
  const removal = (term) => {
    const note = "It will count towards no aspect.";
    const open = () => edit(`Remove “${term}”`, note, "Remove", [], { edit: "remove-term", term });
    return h("button", { "aria-label": `Remove ${term}`, onclick: open }, icon("close"));
  };
  const pill = (term) => h("span.term", term, editable && removal(term));
  const showAll = () => more.replaceWith(...terms.slice(TERMS_SHOWN).map(pill));
  const more = button(`${number(terms.length - TERMS_SHOWN)} more`, showAll, ".quiet.small");
  const actions = [
    action("Rename", "Its history stays with it.", input("Name", "name", aspect.name), "rename"),
    action("Merge", "The other aspect keeps its name, and gains these terms.", others, "merge"),
    action("Add a term", "It leaves any other aspect.", input("Term", "term"), "add-term"),
  ];
  const within = aspect.sub_aspects.map((each) => each.name).join(", ");
  return h(
    "article.aspect",
    h("header", h("h3", capital(aspect.name)), editable && h(".actions", actions)),
    h("p.chips", terms.slice(0, TERMS_SHOWN).map(pill), terms.length > TERMS_SHOWN && more),
    within && h("p.note", `Sub-aspects: ${within}`),
  );
}

function versionsCard(lexicon, versions) {
  const rollBack = (version) => {
    const title = `Roll back to version ${version}`;
    const note = "It is published again under a new number, so this too can be undone.";
    const act = () => publish(lexicon, "rollback", { version });
    const open = () => ask({ title, note, verb: "Roll back" }, act);
    return button("Roll back", open, "", { "aria-label": title });
  };
  const row = ({ version, live, at, cause, reason }) => {
    const attributes = {
      href: links.lexicon(lexicon, version),
      "aria-current": version === lexicon.version && "true",
    };
    const name = version ? h("a", attributes, `Version ${version}`) : "Not published";
    return h(
      "article.version",
      h(
        "",
        h("h3", name, live && h("span.badge.live", "Live")),
        h("p.note", `${capital(cause)}, ${day(at)}`),
        reason && h("p.note", reason),
      ),
      version && !live && canWrite() && rollBack(version),
    );
  };
  return card("Versions", {}, h(".list", versions.slice(0, VERSIONS_SHOWN).map(row)));
}

function changesCard({ version }, { added, removed, changed }) {
  const some = (sign, words = []) => {
    const more = words.length > TERMS_SHOWN ? ` and ${words.length - TERMS_SHOWN} more` : "";
    return (
      words.length > 0 && h("p.note", `${sign} ${words.slice(0, TERMS_SHOWN).join(", ")}${more}`)
    );
  };
  const row = (what) => (aspect) =>
    h(
      "article",
      h(
        "h3",
        capital(aspect.name),
        h("span.badge", aspect.old_name ? `Was “${aspect.old_name}”` : what),
      ),
      some("+", [...(aspect.terms_added ?? []), ...(aspect.opinions_added ?? [])]),
      some("−", [...(aspect.terms_removed ?? []), ...(aspect.opinions_removed ?? [])]),
    );
  const rows = [
    added.map(row("New")),
    removed.map(row("Gone")),
    changed.map(row("Changed")),
  ].flat();
  const first = `The first version, with ${count(added.length, "aspect")}.`;
  const nothing = h(
    "p.note",
    version === 1 ? first : "The same aspects and terms as the one before.",
  );
  return card(
    `What version ${version} changed`,
    {},
    version > 1 && rows.length ? h(".list", rows) : nothing,
  );
}
