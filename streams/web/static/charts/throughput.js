// Reviews tagged in the last few minutes.

import { h } from "../core/dom.js";
import { number, sum } from "../core/format.js";
import { colour, plot, uPlot } from "./plot.js";

const SECONDS_A_BAR = 10;

export function throughput(signal) {
  const options = {
    scales: { x: { time: false }, y: { range: (_, low, high) => [0, Math.max(high, 4)] } },
    axes: [{ show: false }, { show: false }],
    cursor: { show: false },
    padding: [0, 3, 0, 3],
    series: [
      {},
      { fill: colour("accent"), width: 0, paths: uPlot.paths.bars(), points: { show: false } },
    ],
  };
  const { element, chart } = plot(34, options, [[], []], signal);
  const [value, detail] = [h("strong"), h("span.note")];
  const update = ({ per_second, backlog }) => {
    const starts = [...per_second.keys()].filter((second) => second % SECONDS_A_BAR === 0);
    chart.setData([starts, starts.map((at) => sum(per_second.slice(at, at + SECONDS_A_BAR)))]);
    value.textContent = number(sum(per_second.slice(-60)));
    detail.textContent = backlog ? `a minute; ${number(backlog)} waiting` : "in the last minute";
  };
  const name = h("span.name", "Throughput");
  return { element: h(".card.stat.throughput", name, h("", value, element), detail), update };
}
