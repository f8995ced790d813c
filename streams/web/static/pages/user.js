// A customer: what they care about, what to recommend and why, and their erasure.

import { get, getFor, path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { byCategory, capital, count, percent, corpusName } from "../core/format.js";
import { links } from "../core/links.js";
import { ask, form } from "../parts/dialogs.js";
import { button, card, empty, field, heading, meter, toast } from "../parts/widgets.js";

const PRIORITIES_SHOWN = 8;
const CATEGORIES_SEARCHED = 5;

export async function userPage({ id }) {
  if (!id) return finder();
  const profile = await get(path`users/${id}/profile`);
  const regions = Object.keys(profile.regions).join(", ");
  return [
    heading(id, {
      above: h("a", { href: "#/users" }, "Customers"),
      below: [count(profile.reviews, "review"), regions].filter(Boolean).join(" · "),
      actions: button("Erase this customer", () => confirmErasure(id)),
    }),
    h(
      ".columns.from-top",
      h(".stack", prioritiesCard(profile), ratingsCard(profile)),
      recommendationsCard(id),
    ),
  ];
}

async function finder() {
  const largest = byCategory(await get("categories")).slice(0, CATEGORIES_SEARCHED);
  const pages = await Promise.all(largest.map((each) => getFor(each, "reviews")));
  const recent = pages.flatMap((page) => page.reviews);
  const ids = [...new Set(recent.map((review) => review.user_id).filter(Boolean))].slice(0, 24);
  const search = form(
    field("Customer id", h("input", { name: "id", required: true })),
    h("button.button.primary", "Open"),
    ({ id }) => location.assign(links.user(id.trim())),
  );
  const reviewers = ids.length
    ? h(
        ".actions",
        ids.map((id) => h("a.button", { href: links.user(id) }, id)),
      )
    : empty("user", "No recent customer ids", "Profiles need reviews that have a user_id.");
  return [
    heading("Customers", { below: "What each one cares about, and what to recommend to them." }),
    h(
      ".columns.from-top",
      card("Find a customer", {}, search),
      card("Recent reviewers", {}, reviewers),
    ),
  ];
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

function productLink(product_id) {
  return h("a", { href: links.product({ product_id }) }, product_id);
}

function ratingsCard({ refined_ratings }) {
  const row = ([product, rating]) =>
    h(".ranked", productLink(product), meter(rating / 5), h("strong", `${rating.toFixed(1)} ★`));
  const rows = Object.entries(refined_ratings).map(row);
  return (
    rows.length > 0 && card("Reviewed", { note: "Their stars, refined by their words." }, rows)
  );
}

/** The first ones can take a while, as the models are fitted, so the page does not wait. */
function recommendationsCard(id) {
  const row = ({ product_id, because }) =>
    h("li", h("", h("h3", productLink(product_id)), h("p.note", because)));
  const none = empty(
    "overview",
    "Nothing to recommend",
    "There is no product that they have not reviewed.",
  );
  const place = h("", { role: "status" }, h("p.note", "Working them out…"));
  get(path`users/${id}/recommendations`, { top: 6 })
    .then(({ products }) => (products.length ? h("ol.list.numbered", products.map(row)) : none))
    .catch((error) => h("p.fault", error.message))
    .then((content) => fill(place, content));
  return card("Recommendations", {}, place);
}

function confirmErasure(id) {
  const note =
    "Their reviews are removed, and none of theirs is stored again. It cannot be undone.";
  ask({ title: `Erase ${id}`, note, verb: "Erase", danger: true }, async () => {
    const erased = await send("DELETE", path`users/${id}`);
    toast(`Erased, with ${count(erased.reviews, "review")}.`);
    location.replace("#/users");
  });
}
