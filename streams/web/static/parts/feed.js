// The newest reviews, as they arrive.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { live } from "../core/live.js";
import { reviewCard } from "./review.js";
import { button, card } from "./widgets.js";

const SHOWN = 12;

export async function feedCard(signal) {
  const list = h(".list.feed", { tabindex: 0, role: "group", "aria-label": "Newest reviews" });
  let paused = false;
  const catchUp = async () => {
    const newest = await get("reviews", { limit: SHOWN });
    if (!paused)
      fill(
        list,
        newest.map((review) => reviewCard(review)),
      );
  };
  const arrive = ({ detail: review }) => {
    const earlier = [...list.children].find((each) => each.dataset.id === review.review_id);
    if (review.deleted) return earlier?.remove();
    if (paused || list.querySelector(":focus-visible")) return;
    earlier?.remove();
    list.prepend(reviewCard(review));
    list.firstChild.classList.add("arriving");
    list.children[SHOWN]?.remove();
  };
  const pause = button("Pause", async () => {
    paused = !paused;
    fill(pause, paused ? "Resume" : "Pause");
    await catchUp();
  });
  await catchUp();
  live.addEventListener("review", arrive, { signal });
  live.addEventListener("connected", () => catchUp().catch(() => {}), { signal });
  return card(
    "Live feed",
    { note: "Marked +\u00a0praise, −\u00a0complaint or =\u00a0neutral.", actions: pause },
    list,
  );
}
