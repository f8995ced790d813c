// An upload's progress, and then its report: what was stored, what was rejected, and where to go next.

import { download, get, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, count, number, percent, sum } from "../core/format.js";
import { links, reload } from "../core/links.js";
import { every } from "../core/live.js";
import { button, card, meter, paged, waiting } from "./widgets.js";

const POLL_MS = 500;
const [FIRST_REJECTS, MORE_REJECTS, CATEGORIES_LINKED] = [5, 100, 12];
const COUNTS = {
  new: "new",
  edited: "edited",
  deleted: "deleted",
  unchanged: "already stored",
  stale: "older than the stored version",
  withheld: "deleted earlier",
  rejected: "rejected",
};
const STATES = { running: "Importing", done: "Imported", failed: "Failed" };
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** `chooseMended` is given the options for importing the rejected rows, once they are mended. */
export async function reportCard(report, signal, chooseMended) {
  const content =
    report.state === "running" ? progress(report, signal) : await outcome(report, chooseMended);
  const note = `${report.name} · ${MOMENT.format(new Date(report.started_at))}`;
  return card(STATES[report.state], { note }, h(".import-report", content));
}

export function earlierImportsCard(reports, shown) {
  const row = (report) => {
    const attributes = { href: `#/add/${report.id}`, "aria-current": report === shown && "true" };
    const badge = report.state !== "done" && h("span.badge", STATES[report.state]);
    const facts = [MOMENT.format(new Date(report.started_at)), tally(report)].filter(Boolean);
    return h(
      "article",
      h("h3", h("a", attributes, report.name), badge),
      h("p.note", facts.join(" · ")),
    );
  };
  return card("Latest imports", {}, h(".list", reports.map(row)));
}

function tally(report) {
  const some = Object.entries(COUNTS).filter(([name]) => report[name]);
  return some.map(([name, what]) => `${number(report[name])} ${what}`).join(", ");
}

function progress(first, signal) {
  const [task, figures] = [waiting(), h("")];
  const draw = (report) => {
    const said = `${report.task}…`;
    if (task.textContent !== said) fill(task, said);
    const bar = report.share !== null && meter(report.share);
    if (bar) Object.assign(bar, { role: "progressbar", ariaValueText: percent(report.share) });
    fill(figures, bar, h("p", tally(report) && `So far: ${tally(report)}.`));
  };
  draw(first);
  every(POLL_MS, signal, async () => {
    const report = await get(path`imports/${first.id}`, {}, signal);
    if (report.state === "running") draw(report);
    else reload();
  });
  const advice = "You can leave this page. The import goes on, and its report will be here.";
  return [task, figures, h("p.note", advice)];
}

async function outcome(report, chooseMended) {
  const stored = sum(["new", "edited", "unchanged"].map((name) => report[name]));
  const figure = ([name, what]) =>
    report[name] > 0 && h("p", h("strong", number(report[name])), h("span.note", what));
  const link = ([category, reviews], at) =>
    h(
      `a.button${at ? "" : ".primary"}`,
      { href: links.category({ category }) },
      `Open ${capital(category)} (${number(reviews)})`,
    );
  const categories = Object.entries(report.categories).slice(0, CATEGORIES_LINKED);
  const unlearnt = (reason) =>
    h("p.fault", `The reviews are stored, but their aspects could not be learnt. ${reason}`);
  return [
    report.error && h("p.fault", report.error),
    tally(report)
      ? h(".counts", Object.entries(COUNTS).map(figure))
      : !report.error && h("p", "The file holds no reviews."),
    [...new Set(report.failures)].map(unlearnt),
    stored > 0 &&
      h(".actions", categories.map(link), h("a.button", { href: "#/" }, "See the overview")),
    report.rejected > 0 && (await rejects(report, chooseMended)),
  ];
}

async function rejects({ id, rejected, rejects: file, options }, chooseMended) {
  const title = h("h3", `${count(rejected, "row")} could not be used`);
  const erased = h("p.note", "They belong to customers who have been erased, so none is kept.");
  if (!file) return [title, erased];
  const address = path`imports/${id}/rejects`;
  const load = async (offset) => {
    const { rows, next } = await get(address, {
      offset,
      limit: offset ? MORE_REJECTS : FIRST_REJECTS,
    });
    return [rows.map(rejectedRow), next];
  };
  const actions = h(
    ".actions",
    button("Download these rows", () => download(`${address}/file`, {}, `rejected-${file}`)),
    button("Import them, once mended", () => chooseMended(options)),
  );
  const list = await paged(load, null).then(
    (found) => (found ? [actions, h(".rejected", found)] : erased),
    (error) => h("p.note", error.message),
  );
  return [title, list];
}

export function rejectedRow({ line, reason, start }) {
  return h("article", h("p", h("b", `Line ${number(line)}: `), reason), h("code", start));
}
