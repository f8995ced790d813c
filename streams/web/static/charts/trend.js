// One aspect through time: its own score with the interval, its reviews, and its alerts.

import { fill, h } from "../core/dom.js";
import {
  aspectName,
  corpusName,
  count,
  day,
  number,
  period,
  placeName,
  signed,
  total,
} from "../core/format.js";
import { currentPlace, getFiltered, remember } from "../core/links.js";
import { evidenceButton, showEvidence } from "../parts/evidence.js";
import { card, empty, picker, sayingWhy } from "../parts/widgets.js";
import { axis, colour, plot, uPlot } from "./plot.js";

const DAYS_IN = { week: 7, month: 30.44, quarter: 91.31, year: 365.25 };
const LENGTHS = Object.keys(DAYS_IN).map((length) => [length, `By ${length}`]);
const AXIS_WIDTH = 44;
const LABEL_WIDTH = 96;
const MOST_DOTS = 60;
const FEWEST_FOR_LINE = 4;

/** The address holds the `aspect` by name, the length of a `period`, and the period it is `at`. */
export async function trendCard(scope, aspects, alerts, signal) {
  const subjects = aspects.flatMap((aspect) => {
    const whole = { category: scope.category, language: scope.language, ...aspect };
    const parts = (aspect.sub_aspects ?? []).map(({ name }) => ({
      ...whole,
      sub_aspect: name,
      category_score: undefined,
    }));
    return [whole, ...parts];
  });
  const isMixed = new Set(subjects.map(corpusName)).size > 1;
  const [figure, lengths] = [h(".filling"), h(".contents")];
  let chosen = firstSubject(subjects, alerts);
  const show = async () => {
    const subject = chosen;
    const { aspect_id: aspect, sub_aspect, category, language } = subject;
    const wanted = LENGTHS.find(([each]) => each === currentPlace().period)?.[0];
    const query = { aspect, sub_aspect, length: wanted };
    const found = await getFiltered({ ...scope, category, language }, "timeline", query);
    if (subject !== chosen) return;
    const own = alerts.filter((alert) => isOf(subject, alert));
    const undated = empty("chart", "Nothing to plot", "No review that has a date speaks of this.");
    const setLength = (length) => (remember({ period: length, at: null }), show());
    fill(figure, found.periods.length ? trendFigure(scope, subject, found, own, signal) : undated);
    fill(lengths, found.periods.length > 0 && picker("Period", LENGTHS, found.length, setLength));
  };
  const setSubject = (at) => {
    const { aspect, sub_aspect } = (chosen = subjects[at]);
    remember({ aspect, sub_aspect, of: isMixed && corpusName(chosen), at: null });
    return show();
  };
  await show();
  const name = (each) => [aspectName(each, subjects), each.sub_aspect].filter(Boolean).join(" › ");
  const options = subjects.map((each, at) => [at, name(each)]);
  const actions = [picker("Aspect", options, subjects.indexOf(chosen), setSubject), lengths];
  const note = "Each period's own score and 95% interval; below, praise against complaints.";
  return Object.assign(card("Over time", { note, actions }, figure), { id: "trend" });
}

function isOf(subject, alert) {
  const keys = ["aspect_id", "sub_aspect", "category", "language"];
  return keys.every((key) => (alert[key] ?? null) === (subject[key] ?? null));
}

/** The one in the address, or one with an open alert, or one that draws complaints often. */
function firstSubject(subjects, alerts) {
  const { aspect, sub_aspect, of } = currentPlace();
  const isWanted = (each) =>
    each.aspect === aspect && each.sub_aspect === sub_aspect && (!of || of === corpusName(each));
  const trouble = ({ positive, negative }) => negative ** 2 / (positive + negative + 1);
  return (
    subjects.find(isWanted) ??
    subjects.find((each) => alerts.some((alert) => alert.open && isOf(each, alert))) ??
    subjects.reduce((worst, each) => (trouble(each) > trouble(worst) ? each : worst))
  );
}

/**
 * Give each period its place `x` on the axis, one apart. A stretch with no reviews keeps its true
 * width, unless it is so long that it would crowd the others out: that one is cut short.
 */
function placed({ length, periods }) {
  const longest = Math.max(4, periods.length / 3);
  // A period with a handful of reviews, among far fuller ones, would jerk the line about.
  const typical = periods.map(total).sort((a, b) => a - b)[periods.length >> 1];
  const fewest = Math.min(FEWEST_FOR_LINE, Math.floor(typical / 4));
  let x = 0;
  return periods.map((each, at) => {
    const days = at && (Date.parse(each.since) - Date.parse(periods[at - 1].until)) / 86_400_000;
    const gap = Math.round(days / DAYS_IN[length]);
    const isCut = gap > longest;
    x += 1 + (isCut ? Math.ceil(periods.length / 16) : gap);
    const isThin = total(each) < fewest;
    return { ...each, x, gap, isCut, isThin, name: period(each.since, each.until) };
  });
}

function trendFigure(scope, subject, timeline, alerts, signal) {
  const points = placed(timeline);
  const [left, right] = [points[0].x - 0.6, points.at(-1).x + 0.6];
  // An empty point before a gap breaks the line there.
  const rows = points.flatMap((point) => (point.gap ? [{ x: point.x - 1 }, point] : [point]));
  const column = (name, sign = 1) => rows.map((row) => (name in row ? sign * row[name] : null));
  const line = (name) => rows.map((row) => (row.isThin ? null : (row[name] ?? null)));
  const shared = { padding: [12, 24, 10, 0], cursor: { show: false } };
  const x = { time: false, range: () => [left, right] };
  const draw = [(chart) => annotate(chart, points, alerts, subject.category_score)];
  const scores = plot(
    190,
    { ...shared, hooks: { draw }, ...scoreOptions(x, points) },
    [column("x"), line("score"), line("high"), line("low")],
    signal,
  );
  const counts = plot(
    120,
    { ...shared, ...countOptions(x, points) },
    [column("x"), column("positive"), column("negative", -1)],
    signal,
  );

  const markers = [scores, counts].map(({ chart }) => chart.over.appendChild(h("i.marker")));
  const readout = h("p.readout", { role: "status" });
  const about = ({ since, until }) => ({ ...subject, since, until });
  const indicate = (point) => {
    for (const { style } of markers) style.left = `${(100 * (point.x - left)) / (right - left)}%`;
    const counted = `${number(point.positive)} praise, ${count(point.negative, "complaint")}`;
    const read = evidenceButton("button.link", scope, about(point), {}, "Read them");
    fill(readout, h("b", point.name), ` score ${signed(point.score)} · ${counted} · `, read);
  };
  let chosen = points.find((point) => point.since === currentPlace().at) ?? points.at(-1);
  const choose = (point) => {
    indicate((chosen = point));
    const { aspect, sub_aspect } = subject;
    remember({ aspect, sub_aspect, period: timeline.length, at: point.since });
  };
  const open = () => sayingWhy(() => showEvidence(scope, about(chosen)));
  const under = ({ clientX }) => {
    const box = scores.chart.over.getBoundingClientRect();
    const distance = (point) =>
      Math.abs(point.x - left - ((clientX - box.x) / box.width) * (right - left));
    return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  };
  const onkeydown = (event) => {
    const at = points.indexOf(chosen);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: points.length - 1 }[
      event.key
    ];
    if (event.key !== "Enter" && to === undefined) return;
    event.preventDefault();
    if (event.key === "Enter") open();
    else choose(points[to] ?? chosen);
  };
  indicate(chosen);
  const attributes = {
    tabindex: 0,
    role: "application",
    "aria-label": `${placeName(subject)} by ${timeline.length}. Arrow keys choose one; Enter shows its reviews.`,
    onpointermove: (event) => indicate(under(event)),
    onpointerleave: () => indicate(chosen),
    onclick: (event) => (choose(under(event)), open()),
    onkeydown,
  };
  const named = (point) => point.name.replace("Week", "the week");
  const notes = [
    points.some((point) => point.isThin) && "A hollow dot has too few reviews for the line.",
    subject.category_score !== undefined &&
      `The dashed line is the category's ${signed(subject.category_score)}.`,
    ...points.map(
      (point, at) =>
        point.isCut && `Nothing was said between ${named(points[at - 1])} and ${named(point)}.`,
    ),
    alerts.length > 0 && `Alerts: ${alerts.map(({ at }) => day(at)).join(", ")}.`,
  ].filter(Boolean);
  return [
    h(".trend", attributes, scores.element, counts.element),
    readout,
    notes.length > 0 && h("p.footnote", notes.join(" ")),
  ];
}

function scoreOptions(x, points) {
  const edge = { width: 0, stroke: "transparent", points: { show: false } };
  const dots = { show: points.length < MOST_DOTS, size: 5, fill: colour("accent") };
  const splits = [-1, -0.5, 0, 0.5, 1];
  return {
    scales: { x, y: { range: [-1.05, 1.05] } },
    axes: [{ show: false }, axis({ size: AXIS_WIDTH, splits, values: splits.map((y) => signed(y)) })],
    series: [{}, { stroke: colour("accent"), width: 2, points: dots }, edge, edge],
    bands: [{ series: [2, 3], fill: colour("band") }],
  };
}

function countOptions(x, points) {
  const paths = uPlot.paths.bars({ size: [0.72, 24, 1.5] });
  const bars = (name) => ({ fill: colour(name), width: 0, paths, points: { show: false } });
  // The tallest bar on each side is labelled, unless its label would run into the zero's.
  const extremes = (_, axisIndex, low, high) =>
    [low, 0, high].filter((y) => !y || Math.abs(y) > (high - low) / 6);
  const labelled = (chart) =>
    points.reduce(
      (kept, { x }) => {
        const room = chart.valToPos(x, "x") - chart.valToPos(kept.at(-1), "x");
        return room < LABEL_WIDTH ? kept : [...kept, x];
      },
      [points[0].x],
    );
  const label = (x) => points.find((point) => point.x === x).name.replace("Week of ", "");
  return {
    scales: { x, y: { range: (_, low, high) => [Math.min(low, -1), Math.max(high, 1)] } },
    axes: [
      axis({ size: 26, grid: { show: false }, splits: labelled, values: (_, xs) => xs.map(label) }),
      axis({ size: AXIS_WIDTH, splits: extremes, values: (_, ys) => ys.map(Math.abs) }),
    ],
    series: [{}, bars("positive"), bars("negative")],
  };
}

/** Paint what uPlot's lines cannot: the category's score, thin and lone periods, cuts and alerts. */
function annotate(chart, points, alerts, usual) {
  const { ctx, bbox } = chart;
  const pixel = uPlot.pxRatio;
  const at = (x, y) => [chart.valToPos(x, "x", true), chart.valToPos(y, "y", true)];
  const line = (from, to, name, width, dashes = []) => {
    Object.assign(ctx, { strokeStyle: colour(name), lineWidth: width * pixel });
    ctx.setLineDash(dashes.map((dash) => dash * pixel));
    ctx.beginPath();
    ctx.moveTo(...from);
    ctx.lineTo(...to);
    ctx.stroke();
  };
  const ring = (centre) => {
    Object.assign(ctx, { strokeStyle: colour("accent"), lineWidth: pixel });
    ctx.setLineDash([]);
    ctx.beginPath();
    ctx.arc(...centre, 2.5 * pixel, 0, 2 * Math.PI);
    ctx.stroke();
  };
  const write = (text, place, name, textAlign) =>
    Object.assign(ctx, { fillStyle: colour(name), textAlign }).fillText(text, ...place);
  ctx.save();
  ctx.font = `600 ${11 * pixel}px Inter, system-ui, sans-serif`;
  if (usual !== undefined) {
    const [, y] = at(0, usual);
    line([bbox.left, y], [bbox.left + bbox.width, y], "muted", 1, [5, 4]);
  }
  const isJoined = (earlier, later) =>
    later?.gap === 0 && earlier && !earlier.isThin && !later.isThin;
  points.forEach((point, index) => {
    const { x, score, low, high, isCut, isThin } = point;
    if (isThin) {
      ring(at(x, score));
    } else if (!isJoined(points[index - 1], point) && !isJoined(point, points[index + 1])) {
      line(at(x, low), at(x, high), "band", 6);
      line(at(x, score - 0.025), at(x, score + 0.025), "accent", 4);
    }
    if (isCut) write("//", at((x + points[index - 1].x) / 2, 0), "muted", "center");
  });
  for (const alert of alerts) {
    const point = points.find(({ since, until }) => since <= alert.at && alert.at < until);
    if (!point) continue;
    line(at(point.x, -1), at(point.x, 1), "negative-ink", 1.5, [4, 3]);
    write("Alert ", at(point.x, 0.92), "negative-ink", "right");
  }
  ctx.restore();
}
