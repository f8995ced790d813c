// The newest reviews, as they arrive.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { currentFilter, isFiltered } from "../core/links.js";
import { every, live, MOST_A_TICK as SHOWN } from "../core/live.js";
import { reviewCard } from "./review.js";
import { button, card } from "./widgets.js";

export async function feedCard(signal) {
  const list = h(".list.feed", { tabindex: 0, role: "group", "aria-label": "Newest reviews" });
  let [paused, isBehind] = [false, false];
  const isHeld = () => paused || list.querySelector(":focus-visible");
  const catchUp = async () => {
    if (isHeld()) return;
    isBehind = false;
    const newest = await get("reviews", { ...currentFilter(), limit: SHOWN });
    if (!paused)
      fill(
        list,
        newest.map((review) => reviewCard(review)),
      );
  };
  const arrive = ({ detail: review }) => {
    const earlier = [...list.children].find((each) => each.dataset.id === review.review_id);
    if (review.deleted) return earlier?.remove();
    // Only the server can tell whether the filter keeps a review.
    if (isHeld() || isFiltered()) return (isBehind = true);
    earlier?.remove();
    list.prepend(reviewCard(review));
    list.firstChild.classList.add("arriving");
    list.children[SHOWN]?.remove();
  };
  const pause = button("Pause", () => fill(pause, (paused = !paused) ? "Resume" : "Pause"));
  await catchUp();
  live.addEventListener("review", arrive, { signal });
  live.addEventListener("connected", () => catchUp().catch(() => {}), { signal });
  every(1000, signal, async () => isBehind && catchUp());
  return card(
    "Live feed",
    { note: "Marked +\u00a0praise, −\u00a0complaint or =\u00a0neutral.", actions: pause },
    list,
  );
}
