// uPlot, sized to its place and painted in the page's colours.

import { h } from "../core/dom.js";

export const { uPlot } = globalThis;

/** A canvas cannot read a CSS variable. */
export function colour(name) {
  const probe = document.body.appendChild(h("i.probe", { "--colour": `var(--${name})` }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

export function axis(options = {}) {
  return {
    font: "11px Inter, system-ui, sans-serif",
    stroke: colour("muted"),
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
    ...options,
  };
}

export function plot(height, options, data, signal) {
  const element = h(".plot", { "--height": `${height}px`, "aria-hidden": "true" });
  const chart = new uPlot(
    { width: 300, height, legend: { show: false }, ...options },
    data,
    element,
  );
  const sizes = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width) chart.setSize({ width: contentRect.width, height });
  });
  sizes.observe(element);
  signal.addEventListener("abort", () => sizes.disconnect());
  return { element, chart };
}
