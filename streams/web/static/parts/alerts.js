// An alert, with the sentences that raised it. It opens its complaints, and can be marked as handled.

import { canWrite, get, path, send } from "../core/api.js";
import { h, icon } from "../core/dom.js";
import { corpusName, count, day, number, percent, productName } from "../core/format.js";
import { links, reload } from "../core/links.js";
import { reviewEntries } from "./corrections.js";
import { openPanel } from "./panel.js";
import { button, empty, paged, toast } from "./widgets.js";

export const STATUSES = {
  open: { name: "Open", meaning: "The complaints are still above their usual rate." },
  acknowledged: { name: "Handled", meaning: "Someone has marked it as handled." },
  recovered: { name: "Recovered", meaning: "Later reviews are back to the usual rate." },
  lapsed: { name: "Lapsed", meaning: "It is too old to want attention." },
};

export function alertCard(alert, quotes = 2) {
  const { name, meaning } = STATUSES[alert.status];
  const { aspect, sub_aspect } = alert;
  const subject = alert.product_id
    ? h("a", { href: links.product(alert, { aspect, sub_aspect }) }, productName(alert))
    : h("a", { href: links.category(alert) }, corpusName(alert));
  const usually = alert.kind === "new_product" ? "in its category" : "before";
  const rate = [
    h("b", `${number(alert.count)} of ${count(alert.out_of, "review")}`),
    ` (${percent(alert.count / alert.out_of)}), against ${percent(alert.usual_rate)} ${usually}.`,
  ];
  const read = button(`Read ${counted(alert)}`, () => showComplaints(alert));
  return h(
    `article.alert${alert.open ? ".open" : ""}`,
    icon(alert.open ? "alert" : "check"),
    h(
      "",
      h("h3", alert.title, h("span.badge", { title: meaning }, name)),
      h("p.byline", subject, h("time", { datetime: alert.at }, day(alert.at))),
      h("p", rate),
      alert.evidence.slice(0, quotes).map(({ sentence }) => h("blockquote", sentence)),
      h(".actions", read, handleButton(alert)),
    ),
  );
}

/** A new term that an earlier release stored has no `since`, and counts praise as well. */
function counted({ kind, since, complaints }) {
  return count(complaints, kind === "new_term" && !since ? "review" : "complaint");
}

function handleButton({ id, open }, then = () => {}) {
  const handle = async () => {
    await send("POST", path`alerts/${id}/ack`);
    toast("Marked as handled.");
    then();
    reload();
  };
  return open && canWrite() && button("Mark as handled", handle);
}

/** Open the reviews that make the complaint of the alert that has this id. */
export async function showComplaints({ id }) {
  const alert = await get(path`alerts/${id}`);
  const entries = reviewEntries(alert, (review) => complaintsIn(review, alert));
  const load = async (cursor) => {
    const { reviews, next } = await get(path`alerts/${id}/reviews`, { cursor });
    return [await entries.draw(reviews), next];
  };
  const list = await paged(load, empty("quote", "No such reviews", "They have been deleted."));
  const subject = alert.product_id ? productName(alert) : corpusName(alert);
  const tally = `${counted(alert)}, the last on ${day(alert.last_complaint_at)}`;
  const bar = h(
    ".filters",
    h("p.note", tally),
    handleButton(alert, () => drawer.close()),
  );
  const drawer = openPanel({ kind: "alert", id }, alert.title, subject, bar, h(".evidence", list));
  entries.watch(drawer);
}

/**
 * Give a test of which of a review's mentions to show: its complaints of the alert's subject.
 * If it has none, the test passes any mention of that subject or, failing that, any complaint.
 */
function complaintsIn(review, { aspect_id, sub_aspect, term }) {
  const isComplaint = (mention) => mention.polarity === "negative";
  const isOfSubject = (mention) =>
    aspect_id
      ? mention.aspect_id === aspect_id && (!sub_aspect || mention.sub_aspect === sub_aspect)
      : mention.term.toLowerCase().includes(term);
  const isBoth = (mention) => isComplaint(mention) && isOfSubject(mention);
  return [isBoth, isOfSubject].find((test) => review.mentions.some(test)) ?? isComplaint;
}
