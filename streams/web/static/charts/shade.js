// Colour for a score. A number always stands beside it.

import { h } from "../core/dom.js";

/** Attributes for an element with the class "shaded". `value` runs from -1 to 1. */
export function shade(value) {
  const strength = Math.min(1, Math.abs(value));
  return { "--hue": `var(--${value < 0 ? "negative" : "positive"})`, "--strength": strength };
}

export function shadeLegend(worst, best) {
  const swatches = [-1, -0.5, 0, 0.5, 1].map((value) => h("i.shaded", shade(value)));
  return h("p.legend", worst, h("span.swatches", swatches), best);
}
