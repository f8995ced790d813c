// A lexicon's versions, and what differs between any two of them.

import { canWrite, getFor } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, count, day, number } from "../core/format.js";
import { links, remember } from "../core/links.js";
import { rollBack } from "./lexicon-edits.js";
import { button, card, field, paged, picker } from "./widgets.js";

const [FIRST_VERSIONS, MORE_VERSIONS] = [5, 30];
const TERMS_SHOWN = 10;

/** `versions` has the newest first, and also the retrainings that published nothing. */
export async function versionsCard(lexicon, versions) {
  const row = ({ version, live, at, cause, reason }) => {
    const attributes = {
      href: links.lexicon(lexicon, version),
      "aria-current": version === lexicon.version && "true",
    };
    const name = version ? h("a", attributes, `Version ${version}`) : "Not published";
    const label = { "aria-label": `Roll back to version ${version}` };
    return h(
      "article.version",
      h(
        "",
        h("h3", name, live && h("span.badge.live", "Live")),
        reason && h("p", reason),
        h("p.note", `${capital(cause)}, ${day(at)}`),
      ),
      version &&
        !live &&
        canWrite() &&
        button("Roll back", () => rollBack(lexicon, version), "", label),
    );
  };
  // The first page reaches the version that is being viewed.
  const viewed = versions.findIndex((each) => each.version === lexicon.version);
  const load = (from) => {
    const to = from ? from + MORE_VERSIONS : Math.max(FIRST_VERSIONS, viewed + 1);
    return [versions.slice(from ?? 0, to).map(row), to < versions.length ? to : null];
  };
  return card("Versions", {}, await paged(load, null, "versions"));
}

/** By default it compares the version that is being viewed with the one before. */
export async function changesCard(lexicon, wanted) {
  if (lexicon.live === 1) return null;
  const pair = { new: Number(wanted.new ?? Math.max(lexicon.version, 2)) };
  pair.old = Number(wanted.old ?? Math.max(pair.new - 1, 1));
  const list = h("", { role: "status" });
  const draw = async () => {
    const asked = JSON.stringify(pair);
    const found = await getFor(lexicon, "lexicon/diff", pair);
    if (asked === JSON.stringify(pair)) fill(list, differences(found));
  };
  const numbers = Array.from({ length: lexicon.live }, (_, at) => lexicon.live - at);
  const options = numbers.map((version) => [version, `Version ${version}`]);
  const side = (label, name) => {
    const choose = (version) => ((pair[name] = Number(version)), remember(pair), draw());
    return field(label, picker(label, options, pair[name], choose));
  };
  await draw();
  return card("What changed", {}, h(".pair", side("From", "old"), side("To", "new")), list);
}

function differences({ added, removed, changed, pinned }) {
  const some = (sign, words) =>
    words.length > 0 &&
    h(
      "p.note",
      sign,
      expandable(words, (word, at) => h("span", at ? ", " : " ", word)),
    );
  const row = (what) => (aspect) => {
    const {
      terms_added = [],
      opinions_added = [],
      terms_removed = [],
      opinions_removed = [],
    } = aspect;
    const badge = aspect.old_name ? `Was “${aspect.old_name}”` : what;
    return h(
      "article",
      h("h3", capital(aspect.name), h("span.badge", badge)),
      some("+", [...new Set([...terms_added, ...opinions_added])]),
      some("−", [...new Set([...terms_removed, ...opinions_removed])]),
      aspect.facets_added &&
        h("p.note", `Recognised in ${count(aspect.facets_added.length, "new way")}.`),
      aspect.redefined && h("p.note", "Defined by what its examples mean."),
    );
  };
  const rows = [
    added.map(row("New")),
    removed.map(row("Gone")),
    changed.map(row("Changed")),
    pinned.length ? h("article", h("h3", "Now counted wherever they occur"), some("", pinned)) : [],
  ].flat();
  return rows.length ? h(".list", rows) : h("p.note", "They have the same aspects and terms.");
}

/** The first few of some items, and a button that shows the rest. `draw` makes one's element. */
export function expandable(items, draw) {
  const showAll = () => {
    const rest = items.slice(TERMS_SHOWN).map((item, at) => draw(item, at + TERMS_SHOWN));
    more.replaceWith(...rest);
    rest[0].tabIndex = -1;
    rest[0].focus();
  };
  const more = button(`${number(items.length - TERMS_SHOWN)} more`, showAll, ".quiet.small");
  return [items.slice(0, TERMS_SHOWN).map(draw), items.length > TERMS_SHOWN && more];
}
