// A customer: what they wrote and care about, what to recommend and why, and their erasure.

import { get, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, corpusName, count, percent, productName } from "../core/format.js";
import { links } from "../core/links.js";
import { ask, form } from "../parts/dialogs.js";
import { reviewCard } from "../parts/review.js";
import {
  button,
  card,
  empty,
  field,
  heading,
  later,
  meter,
  paged,
  toast,
} from "../parts/widgets.js";

const PRIORITIES_SHOWN = 8;
const REVIEWS_A_PAGE = 10;

export async function userPage({ id }) {
  if (!id) return finder();
  const profile = await get(path`users/${id}/profile`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!profile) return finder(id);
  const regions = Object.keys(profile.regions).join(", ");
  return [
    heading(id, {
      above: h("a", { href: "#/users" }, "Customers"),
      below: [count(profile.reviews, "review"), regions].filter(Boolean).join(" · "),
      actions: button("Erase this customer", () => confirmErasure(id, profile.reviews)),
    }),
    h(
      ".columns.wide-first.from-top",
      await reviewsCard(id),
      h(".stack", prioritiesCard(profile), recommendationsCard(id)),
    ),
  ];
}

/** With an id that nobody has, it offers those that are like it, and not the latest reviewers. */
async function finder(unknown) {
  const customers = await get("users", { text: unknown });
  const typed = h("input", { name: "id", value: unknown, required: true, autocomplete: "off" });
  const search = form(
    field("Customer id or e-mail address, or a part of an id", typed),
    h("button.button.primary", "Find"),
    ({ id }) => location.assign(links.user(id.trim())),
  );
  const row = ({ user_id, reviews }) =>
    h(
      "a.customer",
      { href: links.user(user_id) },
      h("span", user_id),
      h("small", count(reviews, "review")),
    );
  const none = unknown
    ? empty("user", "No similar ids", "They may have been erased, or have written no review.")
    : empty(
        "user",
        "No customer ids",
        "No stored review names its author. Import a column of ids.",
      );
  const missing = unknown && h("p.fault", { role: "alert" }, `No review is by “${unknown}”.`);
  return [
    heading("Customers", { below: "What each one wrote, cares about and might like." }),
    h(
      ".columns.from-top",
      card("Find a customer", {}, h(".stack", missing, search)),
      card(
        unknown ? "Similar ids" : "Latest reviewers",
        {},
        customers.length ? customers.map(row) : none,
      ),
    ),
  ];
}

async function reviewsCard(id) {
  const load = async (cursor) => {
    const query = { cursor, limit: REVIEWS_A_PAGE };
    const { reviews, next } = await get(path`users/${id}/reviews`, query);
    return [reviews.map((review) => reviewCard(review, { author: false })), next];
  };
  return card("Their reviews", { note: "The newest first." }, await paged(load, null, "reviews"));
}

function prioritiesCard({ priorities }) {
  const row = (each) =>
    h(
      ".ranked",
      h(
        "span",
        h("b", capital(each.aspect)),
        h("small", `${corpusName(each)} · ${count(each.mentions, "mention")}`),
      ),
      meter(each.weight / priorities[0].weight),
      h("strong", percent(each.weight)),
    );
  const note = "What they mention more than other customers do.";
  const none = empty("user", "No priorities yet", "Their reviews mention no aspect.");
  return card(
    "Priorities",
    { note },
    priorities.length ? priorities.slice(0, PRIORITIES_SHOWN).map(row) : none,
  );
}

/** The first ones can take a while, as the models are fitted, so the page does not wait. */
function recommendationsCard(id) {
  const row = (product) => {
    const name = h("a", { href: links.product(product) }, productName(product));
    return h("li", h("", h("h3", name), h("p.note", capital(product.because))));
  };
  const none = empty(
    "overview",
    "Nothing to recommend",
    "There is no product that they have not reviewed.",
  );
  const place = later("Working them out…", "Nothing can be recommended", async () => {
    const { products } = await get(path`users/${id}/recommendations`, { top: 6 });
    return products.length ? h("ol.list.numbered", products.map(row)) : none;
  });
  return card("Recommendations", { note: "Each with a reason that you could show them." }, place);
}

function confirmErasure(id, reviews) {
  const note = `This removes their ${count(reviews, "review")}, and none of theirs is stored again. It cannot be undone.`;
  ask({ title: `Erase ${id}`, note, verb: "Erase", danger: true }, async () => {
    const erased = await send("DELETE", path`users/${id}`);
    toast(`Erased, with ${count(erased.reviews, "review")}.`);
    location.replace("#/users");
  });
}
