// Products by aspects. Colour shows the gap to the category, since most scores are high.

import { getFor } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, count, number, productName, signed, total } from "../core/format.js";
import { links } from "../core/links.js";
import { evidenceButton } from "../parts/evidence.js";
import { button, card, empty } from "../parts/widgets.js";
import { shade, shadeLegend } from "./shade.js";

const ROWS = 12;
const COLUMNS = 10;
const FULL_COLOUR_GAP = 0.4;

/** ▲ or ▼ if the category's score lies outside the product's interval. */
export function standing({ low, high, category_score }) {
  if (low > category_score) return { arrow: "▲", words: "surely above the category" };
  if (high < category_score) return { arrow: "▼", words: "surely below the category" };
  return { arrow: "", words: "not surely different from the category" };
}

export async function heatMapCard(scope, aspects) {
  const place = h("");
  const columns = aspects.slice(0, COLUMNS);
  const show = async (offset, best_at, focus) => {
    const grid = await getFor(scope, "products", { limit: ROWS, offset, best_at });
    if (!grid.total) {
      return fill(place, empty("overview", "No products", "These reviews have no product ids."));
    }
    const header = ({ aspect_id: id, aspect }) => {
      const sort = () => show(0, id === best_at ? null : id, id);
      const label = [capital(aspect), id === best_at && " ↓"];
      const control = button(label, sort, ".quiet", { title: `Best at ${aspect} first`, name: id });
      return h("th", { scope: "col", "aria-sort": id === best_at && "descending" }, control);
    };
    const turn = (name, to) =>
      button(name, () => show(to, best_at, name), "", {
        name,
        disabled: to < 0 || to >= grid.total,
      });
    const head = h("tr", h("th", { scope: "col" }, "Product"), columns.map(header));
    const rows = grid.products.map((each) => row(each, columns));
    if (columns.length) rows.unshift(categoryRow(scope, columns));
    const range = `${offset + 1}–${offset + grid.products.length} of ${number(grid.total)}`;
    const paging = [
      h("span.note", range),
      turn("Previous", offset - ROWS),
      turn("Next", offset + ROWS),
    ];
    fill(
      place,
      h(".scrolling", h("table.heat", h("thead", head), h("tbody", rows))),
      h(
        "footer",
        columns.length > 0 && shadeLegend("Worse than the category", "Better; ▲ ▼ surely so"),
        grid.total > ROWS && h(".actions", paging),
      ),
    );
    [...place.querySelectorAll("button")].find((each) => each.name === focus)?.focus();
  };
  await show(0);
  const note =
    columns.length > 0 && "Press an aspect to rank by it, or a score to read its sentences.";
  return card(
    note ? "Products by aspect" : "Products",
    { note, actions: productSearch(scope) },
    place,
  );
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

function productSearch(scope) {
  const matches = h(".matches", { role: "status" });
  const match = (found) =>
    h(
      "a",
      { href: links.product({ ...scope, ...found }) },
      productName(found),
      h("small", found.reviews),
    );
  const oninput = async () => {
    const text = input.value.trim();
    const found = text ? await getFor(scope, "search", { text }).catch(() => []) : [];
    if (text !== input.value.trim()) return;
    fill(
      matches,
      found.map(match),
      text && !found.length && h("p.note", "No product's id holds that."),
    );
  };
  const label = "Find a product by id";
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
  return h("search", input, matches);
}
