// Products by aspects. Colour shows the gap to the category, since most scores are high.

import { fill, h } from "../core/dom.js";
import { capital, count, number, productName, signed, total } from "../core/format.js";
import { currentPlace, getFiltered, links, remember } from "../core/links.js";
import { evidenceButton } from "../parts/evidence.js";
import { button, card, choice, empty, picker } from "../parts/widgets.js";
import { shade, shadeLegend } from "./shade.js";

const ROWS = 12;
const FULL_COLOUR_GAP = 0.4;
const ORDERS = [
  ["worst_at", "Worst first"],
  ["best_at", "Best first"],
];

/** ▲ or ▼ if the category's score lies outside the product's interval. */
export function standing({ low, high, category_score }) {
  if (low > category_score) return { arrow: "▲", words: "surely above the category" };
  if (high < category_score) return { arrow: "▼", words: "surely below the category" };
  return { arrow: "", words: "not surely different from the category" };
}

/** The address holds the order, as an aspect's id in `worst_at` or `best_at`, and the `offset`. */
export async function heatMapCard(scope, aspects) {
  const [place, controls] = [h(""), h(".contents")];
  const rank = (order, id, offset) => {
    remember({ worst_at: null, best_at: null, [order]: id, offset: offset || null });
    return show();
  };
  const show = async () => {
    const address = currentPlace();
    const order = address.best_at ? "best_at" : "worst_at";
    const ranked = aspects.find((each) => each.aspect_id === address[order])?.aspect_id;
    const offset = Math.max(0, parseInt(address.offset) || 0);
    const grid = await getFiltered(scope, "products", { limit: ROWS, offset, [order]: ranked });
    if (offset && !grid.products.length) return rank(order, ranked);
    if (!grid.total && !ranked) {
      return fill(place, empty("overview", "No products", "These reviews have no product ids."));
    }
    const header = ({ aspect_id: id, aspect }) => {
      const [isRanked, isWorst] = [id === ranked, id === ranked && order === "worst_at"];
      const label = [capital(aspect), isRanked && (isWorst ? "\u00a0↑" : "\u00a0↓")];
      const title = `${isWorst ? "Best" : "Worst"} at ${aspect} first`;
      const sort = () => rank(isWorst ? "best_at" : "worst_at", id);
      const sorted = isRanked && (isWorst ? "ascending" : "descending");
      return h(
        "th",
        { scope: "col", "aria-sort": sorted },
        button(label, sort, ".quiet", { title, name: id }),
      );
    };
    const turn = (name, to) =>
      button(name, () => rank(order, ranked, to), "", {
        disabled: to <= -ROWS || to >= grid.total,
      });
    const head = h("tr", h("th", { scope: "col" }, "Product"), aspects.map(header));
    const rows = grid.products.map((each) => row(each, aspects));
    if (aspects.length) rows.unshift(categoryRow(scope, aspects));
    const range = `${offset + 1}–${offset + grid.products.length} of ${number(grid.total)}`;
    const paging = [
      h("span.note", range),
      turn("Previous", offset - ROWS),
      turn("Next", offset + ROWS),
    ];
    const scrolled = place.querySelector(".scrolling")?.scrollLeft;
    const scrolling = h(".scrolling", h("table.heat", h("thead", head), h("tbody", rows)));
    fill(
      place,
      scrolling,
      h(
        "footer",
        aspects.length > 0 && shadeLegend("Worse than the category", "Better; ▲ ▼ surely so"),
        grid.total > ROWS && h(".actions", paging),
      ),
    );
    keepRankedInSight(scrolling, scrolled);
    const names = aspects.map((each) => [each.aspect_id, capital(each.aspect)]);
    const options = [["", "Most reviewed"], ...names.sort((a, b) => a[1].localeCompare(b[1]))];
    fill(
      controls,
      ranked && choice("Order", ORDERS, order, (chosen) => rank(chosen, ranked)),
      names.length > 0 && picker("Rank by", options, ranked ?? "", (id) => rank(order, id)),
    );
  };
  await show();
  const note =
    aspects.length > 0 &&
    "Press an aspect for the products most surely bad at it, or a score for its sentences.";
  return card(note ? "Products by aspect" : "Products", { note, actions: controls }, place);
}

/** The table has no width until it is on the page, so this waits for its first layout. */
function keepRankedInSight(scrolling, scrolled = 0) {
  const sizes = new ResizeObserver(() => {
    sizes.disconnect();
    scrolling.scrollLeft = scrolled;
    const cells = ["[aria-sort]", "th"].map((selector) => scrolling.querySelector(selector));
    if (!cells[0]) return;
    const [ranked, names, frame] = [...cells, scrolling].map((each) =>
      each.getBoundingClientRect(),
    );
    if (ranked.left < names.right || ranked.right > frame.right) {
      scrolling.scrollLeft += ranked.left - names.right;
    }
  });
  sizes.observe(scrolling);
}

function categoryRow(scope, columns) {
  const cell = (aspect) => h("td", evidenceButton("cell", scope, aspect, {}, signed(aspect.score)));
  return h("tr.usual", h("th", { scope: "row" }, "Whole category"), columns.map(cell));
}

function row(product, columns) {
  const cell = ({ aspect_id }) => {
    const own = product.aspects.find((each) => each.aspect_id === aspect_id);
    if (!own) return h("td.silent", { title: "Never mentioned" }, "·");
    const { arrow, words } = standing(own);
    const title = `${signed(own.score)} from ${count(total(own), "review")}: ${words}`;
    const attributes = { ...shade((own.score - own.category_score) / FULL_COLOUR_GAP), title };
    const text = [signed(own.score), arrow && h("small", arrow)];
    return h("td", evidenceButton("cell.shaded", product, own, attributes, text));
  };
  const name = productName(product);
  const link = h("a", { href: links.product(product), title: name }, name);
  const stars = product.stars && ` · ${product.stars.toFixed(1)} ★`;
  const header = h(
    "th",
    { scope: "row" },
    link,
    h("small", count(product.reviews, "review"), stars),
  );
  return h("tr", header, columns.map(cell));
}
