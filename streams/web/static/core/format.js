// Numbers, dates and names as they are shown.

export const POLARITIES = {
  positive: { sign: "+", name: "Praise" },
  neutral: { sign: "=", name: "Neutral" },
  negative: { sign: "−", name: "Complaint" },
};

export const number = (value) => value.toLocaleString("en");
export function percent(share) {
  if (share > 0 && share < 0.0005) return "under 0.1%";
  return `${Number((share * 100).toFixed(share < 0.02 ? 1 : 0))}%`;
}
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const total = ({ positive, neutral, negative }) => positive + neutral + negative;
export const sum = (values) => values.reduce((all, each) => all + each, 0);
export const capital = (text) => text.replace(/^./u, (first) => first.toUpperCase());

/** A field of `extra` in words: "aspect_ratings.room" is "aspect ratings room". */
export const fieldName = (field) => field.replace(/[._]+/g, " ");

export function productName({ product_name, product_id }) {
  return product_name || (/^\d+$/.test(product_id) ? `Product ${product_id}` : product_id);
}

/** The rows of the categories route, with each category's languages added together. */
export function byCategory(rows) {
  return [...Map.groupBy(rows, (row) => row.category)]
    .map(([category, own]) => ({ category, reviews: sum(own.map((row) => row.reviews)) }))
    .filter((each) => each.reviews);
}

export function signed(value, decimals = 2) {
  const digits = Math.abs(value).toFixed(decimals);
  return Number(digits) === 0 ? digits : (value > 0 ? "+" : "−") + digits;
}

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
export const day = (moment) => DAY.format(new Date(moment));

const MONTH = new Intl.DateTimeFormat("en-GB", {
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});

/** Name the week, month, quarter or year that runs from one date up to another. */
export function period(since, until) {
  const [start, days] = [new Date(since), (new Date(until) - new Date(since)) / 86_400_000];
  if (days <= 7) return `Week of ${day(start)}`;
  if (days <= 31) return MONTH.format(start);
  const quarter = days <= 92 ? `Q${start.getUTCMonth() / 3 + 1} ` : "";
  return quarter + start.getUTCFullYear();
}

export function languageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code; // A sender may give any label.
  }
}

/** An aspect's name, with its category if those beside it are not all from one. */
export function aspectName(aspect, beside) {
  const mixed = new Set(beside.map((each) => `${each.category}/${each.language}`)).size > 1;
  return capital(aspect.aspect) + (mixed ? ` · ${corpusName(aspect)}` : "");
}

/** The name of an aspect or, after it, of one of its sub-aspects. */
export function placeName({ aspect, sub_aspect }) {
  return [capital(aspect), sub_aspect].filter(Boolean).join(" › ");
}

export function corpusName({ category, language }) {
  return capital(category) + (language === "en" ? "" : ` (${languageName(language)})`);
}
