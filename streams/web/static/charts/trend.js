// One aspect week by week: its score with the interval, its reviews, and its alerts.

import { getFor } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { aspectName, count, day, signed } from "../core/format.js";
import { showEvidence } from "../parts/evidence.js";
import { card, empty, picker, sayingWhy } from "../parts/widgets.js";
import { axis, colour, plot, uPlot } from "./plot.js";

const WEEK = 7 * 24 * 3600;
const AXIS_WIDTH = 44;
const seconds = (moment) => Date.parse(moment) / 1000;

export async function trendCard(scope, aspects, alerts, wanted, signal) {
  const figure = h(".filling");
  const isOf = (aspect) => (alert) =>
    ["aspect_id", "category", "language"].every(
      (key) => alert[key] === (aspect[key] ?? scope[key]),
    );
  const show = async (at) => {
    const { aspect_id, category = scope.category, language = scope.language } = aspects[at];
    const [trend] = await getFor({ ...scope, category, language }, "trends", { aspect: aspect_id });
    const own = alerts.filter(isOf(aspects[at]));
    const undated = empty("chart", "No dates to plot", "Trends need reviews that have a date.");
    fill(figure, trend.weeks.length ? trendFigure(scope, trend, own, signal) : undated);
  };
  const open = alerts.filter((alert) => alert.open);
  const preferred = [
    aspects.findIndex((each) => each.aspect === wanted),
    aspects.findIndex((each) => open.some(isOf(each))),
  ];
  const first = preferred.find((at) => at >= 0) ?? 0;
  const options = aspects.map((each, at) => [at, aspectName(each, aspects)]);
  await show(first);
  const note = "The score and its 95% interval; below, praise against complaints.";
  return card("Week by week", { note, actions: picker("Aspect", options, first, show) }, figure);
}

function trendFigure(scope, trend, alerts, signal) {
  const { weeks } = trend;
  const times = weeks.map(({ week }) => seconds(week));
  const column = (name, sign = 1) => weeks.map((week) => sign * week[name]);
  const readout = h("p.readout", { role: "status" });
  let chosen;
  const choose = (at) => {
    const week = weeks[(chosen = Math.max(0, Math.min(weeks.length - 1, at)))];
    const counts = `${week.positive} praise, ${count(week.negative, "complaint")}`;
    fill(readout, h("b", `Week of ${day(week.week)}`), ` score ${signed(week.score)} · ${counts}`);
  };
  const shared = (draw) => ({
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    padding: [12, 24, 10, 0],
    cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: "trend" } },
    hooks: { setCursor: [({ cursor }) => cursor.idx === null || choose(cursor.idx)], draw },
  });
  const x = { range: () => [times[0] - WEEK, times.at(-1) + WEEK] };
  const scores = plot(
    190,
    { ...shared([(chart) => markAlerts(chart, alerts)]), ...scoreOptions(x, weeks.length) },
    [times, column("score"), column("high"), column("low")],
    signal,
  );
  const counts = plot(
    120,
    { ...shared([]), ...countOptions(x) },
    [times, column("positive"), column("negative", -1)],
    signal,
  );
  const open = () =>
    sayingWhy(() =>
      showEvidence(scope, {
        ...trend,
        since: weeks[chosen].week,
        until: new Date((times[chosen] + WEEK) * 1000).toISOString().slice(0, 10),
      }),
    );
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key !== "Enter" && !step) return;
    event.preventDefault();
    if (!step) return open();
    choose(chosen + step);
    scores.chart.setCursor({ left: scores.chart.valToPos(times[chosen], "x"), top: 0 }, false);
  };
  choose(weeks.length - 1);
  const label = `${trend.aspect} by week. Arrow keys choose a week; Enter shows its reviews.`;
  const attributes = {
    tabindex: 0,
    role: "application",
    "aria-label": label,
    onclick: open,
    onkeydown,
  };
  return [
    h(".trend", attributes, scores.element, counts.element),
    readout,
    alerts.length > 0 && h("p.footnote", `Alerts: ${alerts.map(({ at }) => day(at)).join(", ")}.`),
  ];
}

function scoreOptions(x, points) {
  const edge = { width: 0, stroke: "transparent", points: { show: false } };
  const dots = { show: points < 45, size: 5, fill: colour("accent") };
  const splits = [-1, -0.5, 0, 0.5, 1];
  return {
    scales: { x, y: { range: [-1, 1] } },
    axes: [{ show: false }, axis({ size: AXIS_WIDTH, splits, values: splits.map(signed) })],
    series: [{}, { stroke: colour("accent"), width: 2, points: dots }, edge, edge],
    bands: [{ series: [2, 3], fill: colour("band") }],
  };
}

function countOptions(x) {
  const paths = uPlot.paths.bars({ size: [0.72, 18, 1.5] });
  const bars = (name) => ({ fill: colour(name), width: 0, paths, points: { show: false } });
  const whole = { incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 5e3, 1e4, 1e5], space: 22 };
  const dates = (_, times, __, ___, step) =>
    times.map((time) => day(time * 1000).replace(step >= 4 * WEEK ? /^\d+ / : / \d+$/, ""));
  return {
    scales: { x, y: { range: (_, low, high) => [Math.min(low, -1), Math.max(high, 1)] } },
    axes: [
      axis({ size: 26, space: 80, grid: { show: false }, values: dates }),
      axis({ size: AXIS_WIDTH, ...whole, values: (_, splits) => splits.map(Math.abs) }),
    ],
    series: [{}, bars("positive"), bars("negative")],
  };
}

function markAlerts(chart, alerts) {
  const { ctx, bbox } = chart;
  const pixel = uPlot.pxRatio;
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = colour("negative-ink");
  ctx.font = `600 ${11 * pixel}px Inter, system-ui, sans-serif`;
  ctx.textAlign = "right";
  ctx.lineWidth = 1.5 * pixel;
  ctx.setLineDash([4 * pixel, 3 * pixel]);
  for (const alert of alerts) {
    const left = chart.valToPos(seconds(alert.at), "x", true);
    if (left < bbox.left) continue;
    ctx.beginPath();
    ctx.moveTo(left, bbox.top);
    ctx.lineTo(left, bbox.top + bbox.height);
    ctx.stroke();
    ctx.fillText("Alert", left - 6 * pixel, bbox.top + bbox.height - 10 * pixel);
  }
  ctx.restore();
}
