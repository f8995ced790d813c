// Boxes that suggest products as their names are typed. The sidebar's also searches the reviews.

import { get } from "../core/api.js";
import { fill, h, icon } from "../core/dom.js";
import { count, productName } from "../core/format.js";
import { currentPlace, links } from "../core/links.js";
import { sleep } from "../core/live.js";

const TYPING_MS = 200;
const SUGGESTED = 6;
const LONGEST = 200;

/** From a category or a product, the reviews that are searched are its own. */
export function searchBox() {
  const address = (text) => {
    const { page, id, category, product, language } = currentPlace();
    const within = { categories: { category: id, language }, products: { product: id } }[page];
    return links.search({ text, ...(within ?? { category, product, language }) });
  };
  const suggest = async (text) => {
    if (!text) return [];
    const reviews = h(
      "a",
      { href: address(text) },
      h("span", `Reviews that say “${text}”`),
      icon("search"),
    );
    return [
      reviews,
      (await products({ text })).map((each) => productLink(each, links.product(each))),
    ];
  };
  const label = "Search products and reviews";
  const box = suggestingBox({ "aria-label": label, placeholder: "Search" }, suggest);
  const input = box.querySelector("input");
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing && input.value.trim())
      location.assign(address(input.value.trim()));
  });
  const showSearched = () =>
    (input.value = currentPlace().page === "search" ? (currentPlace().text ?? "") : "");
  addEventListener("hashchange", showSearched);
  showSearched();
  return box;
}

/** A box that shows a chosen product, and links each other one to `linkTo(product)`. */
export function productBox(label, chosen, category, linkTo) {
  const value = chosen ? productName(chosen) : "";
  const suggest = async (text) => {
    const found = await products({ text: text === value ? "" : text, category });
    const none = h("p.note", "No product's name or id has those words.");
    return found.length ? found.map((each) => productLink(each, linkTo(each))) : none;
  };
  const onfocus = ({ target }) => target.select();
  return suggestingBox(
    { "aria-label": label, placeholder: "Type a name", value, onfocus },
    suggest,
  );
}

function products(query) {
  return get("products", { ...query, limit: SUGGESTED }).catch(() => []);
}

export function productLink(product, href) {
  return h(
    "a",
    { href },
    h("span", productName(product)),
    h("small", count(product.reviews, "review")),
  );
}

/** `suggest(text)` gives the links under the box. Arrow keys move among them. */
function suggestingBox(attributes, suggest) {
  const matches = h(".matches");
  let asked = 0;
  const dismiss = () => (asked++, matches.replaceChildren());
  const update = async () => {
    const turn = ++asked;
    await sleep(TYPING_MS);
    const found = turn === asked && (await suggest(input.value.trim()));
    if (turn === asked) fill(matches, found);
  };
  const onkeydown = (event) => {
    if (event.key === "Escape") return (input.focus(), dismiss());
    if (event.key === "Enter" && event.target === input) return dismiss();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [input, ...matches.querySelectorAll("a")];
    if (stops.length === 1) update();
    stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
  };
  const input = h("input", {
    type: "search",
    autocomplete: "off",
    maxlength: LONGEST,
    oninput: update,
    onclick: update,
    ...attributes,
  });
  // Safari gives a pressed link no focus, so the list would go before the click landed.
  matches.addEventListener("mousedown", (event) => event.preventDefault());
  matches.addEventListener("click", () => setTimeout(dismiss));
  const onfocusout = ({ relatedTarget }) =>
    box.contains(relatedTarget) || setTimeout(() => box.matches(":focus-within") || dismiss());
  const box = h("search", { onkeydown, onfocusout }, input, matches);
  return box;
}
