// A strip treemap: a tile's area follows its aspect's reviews, and holds its sub-aspects.

import { fill, h } from "../core/dom.js";
import { capital, count, number, signed, sum, total } from "../core/format.js";
import { evidenceButton } from "../parts/evidence.js";
import { shade } from "./shade.js";

const HEIGHT = 460;
const MARGINS = 90;
const SMALLEST_TILE = { width: 112, height: 52 };
const WIDTH_FOR_WORDS = 160;
const ROOM_FOR_SUB_ASPECTS = 104;

/** The map is laid out again if its width changes much, as when a phone is turned. */
export function hierarchy(scope, aspects, signal) {
  // A first guess at the width gives the page its height before it is scrolled into place.
  let width = document.getElementById("page").clientWidth - MARGINS;
  const map = h(".hierarchy", layout(scope, aspects, width));
  const sizes = new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || Math.abs(contentRect.width - width) < MARGINS / 2) return;
    width = contentRect.width;
    requestAnimationFrame(() => fill(map, layout(scope, aspects, width)));
  });
  sizes.observe(map);
  signal.addEventListener("abort", () => sizes.disconnect());
  return map;
}

/** Aspects that are too small for a tile are listed below the strips. */
function layout(scope, aspects, width) {
  const height = width < 600 ? HEIGHT * 1.5 : HEIGHT;
  const areaOfOne = (width * height) / sum(aspects.map(total));
  const area = (aspect) => total(aspect) * areaOfOne;
  const heightOf = (row) => sum(row.map(area)) / width;
  const rows = strips(aspects, area, heightOf).filter(
    (row) => heightOf(row) >= SMALLEST_TILE.height,
  );
  const tiled = rows.flat();
  const strip = (row) => {
    const tall = heightOf(row);
    const tiles = row.map((each) => tile(scope, each, tall, area(each) / tall));
    return h(".strip", { "--height": `${Math.round(tall)}px` }, tiles);
  };
  const small = (aspect) =>
    leaf(scope, aspect, capital(aspect.aspect), aspect, ` · ${number(total(aspect))}`);
  const untiled = aspects.filter((each) => !tiled.includes(each));
  return [rows.map(strip), h(".leaves", untiled.map(small))];
}

/** A strip takes another tile for as long as that brings its tiles nearer to a wide card's shape. */
function strips(aspects, area, heightOf) {
  const misfit = (row) => {
    const tall = heightOf(row);
    if (area(row.at(-1)) / tall < SMALLEST_TILE.width) return Infinity;
    return Math.max(...row.map((each) => Math.abs(Math.log(area(each) / tall / tall / 1.6))));
  };
  const rows = [];
  for (const aspect of aspects) {
    const last = rows.at(-1);
    if (last && misfit([...last, aspect]) < misfit(last)) last.push(aspect);
    else rows.push([aspect]);
  }
  return rows;
}

function tile(scope, aspect, tall, wide) {
  const reviews = count(total(aspect), "review");
  const size = wide < WIDTH_FOR_WORDS ? number(total(aspect)) : reviews;
  const facts = h("small", h("strong", signed(aspect.score)), size);
  const room =
    tall < ROOM_FOR_SUB_ASPECTS ? 0 : Math.floor((tall - 70) / 28) * Math.floor(wide / 130);
  const within = aspect.sub_aspects
    .slice(0, room)
    .map((each) => leaf(scope, { ...aspect, sub_aspect: each.name }, each.name, each));
  return h(
    ".tile.shaded",
    { ...shade(aspect.score), "--size": total(aspect) },
    evidenceButton(
      "whole",
      scope,
      aspect,
      { title: `${aspect.aspect}: ${reviews}` },
      h("b", capital(aspect.aspect)),
      facts,
    ),
    within.length > 0 && h(".leaves", within),
  );
}

function leaf(scope, about, name, scored, more = "") {
  const attributes = { ...shade(scored.score), title: count(total(scored), "review") };
  const facts = h("small", signed(scored.score) + more);
  return evidenceButton("leaf.shaded", scope, about, attributes, h("span", name), facts);
}
