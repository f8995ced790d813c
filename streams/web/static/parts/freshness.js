// Tell a page's reader when its figures are not final, or when there are newer ones.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { reload } from "../core/links.js";
import { every, live } from "../core/live.js";
import { button } from "./widgets.js";

const POLL_MS = 2000;

/**
 * Watch a { category }, a { product_id } or everything. Await it before asking for the page's
 * figures, so that no change can fall between the two. A page that is being read should not move,
 * so new reviews only bring a button. Figures of a past lexicon are redrawn once the new are final.
 */
export async function freshness({ category, product_id }, signal) {
  const look = () => get("categories", { category, product: product_id });
  const differ = (rows, ...fields) =>
    JSON.stringify(rows, fields) !== JSON.stringify(drawn, fields);
  const isUpdating = (rows) => rows.some((row) => row.updating);
  const drawn = await look();
  const notice = h("span.updating", { role: "status", hidden: !isUpdating(drawn) }, UPDATING);
  const offer = button("New reviews: update", reload, ".primary", { hidden: true });
  const isOurs = (review) =>
    product_id ? review.product_id === product_id : !category || review.category === category;
  // An edit changes no count, and an event is missed when many reviews come at once. So use both.
  live.addEventListener("review", ({ detail }) => (offer.hidden &&= !isOurs(detail)), { signal });
  every(POLL_MS, signal, async () => {
    const rows = await look();
    if (signal.aborted) return;
    if (differ(rows, "reviews", "stars")) offer.hidden = false;
    if (isUpdating(rows)) notice.hidden = false;
    else if (!notice.hidden || versions(rows) !== versions(drawn)) reload();
  });
  return { element: h(".contents", notice, offer), corpora: drawn };
}

const UPDATING = "Updating: these figures are not final";

function versions(rows) {
  const learnt = rows.filter((row) => row.lexicon_version);
  return String(learnt.map((row) => [row.category, row.language, row.lexicon_version]).sort());
}
