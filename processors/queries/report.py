"""Gather what a report says: what changed, the top problems and products, and what to fix first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
from dateutil.relativedelta import relativedelta
from sqlalchemy import Connection, select

from ...models.arrays import Bools, Doubles, Ints
from ...models.scores import PRIOR_REVIEWS, Tally, Verdicts
from .. import times
from ..corpora import Corpus
from ..database.bulk import among
from ..database.schema import packed_verdicts, stored_reviews
from ..encoding import Encoding, NoEncoderError
from ..filters import Filter
from ..ingest.verdicts import PRODUCT, unpack
from ..lexicons import aspects_of
from . import PROBLEMS_SAMPLE, totals
from .comparison import ComparisonRow, Sides
from .counts import product_names
from .drivers import Driver, star_drivers
from .problems import ProblemRow, problems
from .product_summary import product_summaries
from .quotes import best_quotes
from .reviews import newest
from .scan import scan
from .selection import Selection

_MOST_SECTIONS, _MOST_PROBLEMS, _MOST_PRODUCTS, _MOST_FIXES = 20, 8, 5, 5
_COMPLAINTS_READ = 5000
"""About how many complaints the whole report's problems are found in."""
_FEWEST_COMPLAINTS_READ = 200
"""However many sections share those, each gets about this many."""
_COMPLAINTS_COMPARED, _SECTIONS_WITH_CHANGED_PROBLEMS = 2000, 3
_FEWEST_REVIEWS_RANKED, _FEWEST_COMPLAINTS = 5, 3
_PERIOD_MONTHS = (1, 3, 6, 12, 24, 36)
"""The lengths of period that are tried, when the filter gives no start."""
_ENOUGH_TO_COMPARE = 500
"""A period is long enough once it has this many reviews for each section."""
_FEWEST_TO_COMPARE = 30
"""A small shop's period is long enough with fewer, but not with fewer than this."""
_MOST_STEPS = 24
"""How many months, quarters or years a section's history shows."""
_REVIEWS_QUOTED_FROM = 1000
_YEAR_1000, _YEAR_2500 = datetime(1000, 1, 1, tzinfo=UTC), datetime(2500, 1, 1, tzinfo=UTC)
_review = stored_reviews.c


class Period(NamedTuple):
    """The time from `since` up to, but not including, `until`."""

    since: datetime
    until: datetime


class Figures(NamedTuple):
    """How many reviews there are, their mean rating, and how many complain."""

    reviews: int
    stars: float | None
    complaining: int
    """How many of them complain of any aspect."""


class RankedProduct(NamedTuple):
    """A product in a report's list of the best or of the worst."""

    product_id: str
    name: str | None
    reviews: int
    stars: float | None
    praise: float
    """Praise as a share of its verdicts that take a side."""
    stands_out: str | None
    """The aspect on which it draws the most praise, or complaints, beyond what is usual."""


class Fix(NamedTuple):
    """An aspect that a report recommends fixing."""

    aspect: str
    complaints: int
    driver: Driver | None
    """What its complaints cost in stars, if the ratings can tell."""
    example: str | None
    """A customer's sentence."""


class ReportedProblem(NamedTuple):
    """A problem in a report, with the product that it mostly concerns."""

    row: ProblemRow
    product: str | None
    """The one that has most of its reviews, if the section has several."""


@dataclass(slots=True)
class Section:
    """The part of a report that is about one category in one language."""

    corpus: Corpus
    figures: Figures
    products: int
    aspects: dict[str, Tally]
    """By name, the most discussed first. The product as a whole is not among them."""
    history: list[tuple[str, Figures]]
    """The figures of each month, quarter or year, oldest first."""
    before: Figures | None = None
    after: Figures | None = None
    changes: list[ComparisonRow] = field(default_factory=list)
    problems: list[ReportedProblem] = field(default_factory=list)
    problems_of: int = 0
    """How many of the latest reviews the problems were looked for in."""
    fixes: list[Fix] = field(default_factory=list)
    best: list[RankedProduct] = field(default_factory=list)
    worst: list[RankedProduct] = field(default_factory=list)
    customers_say: str = ""
    """The summary of its product, if it has only one."""


@dataclass(slots=True)
class Report:
    """Everything that a report says, ready to be rendered in any format."""

    wanted: Filter
    product_name: str | None
    """The name, or else the id, if the filter names one product."""
    made_at: datetime
    span: Period | None
    """From the day of the first review to that of the last, if any has a date."""
    periods: tuple[Period, Period] | None
    """The two that are compared, the earlier first."""
    sections: list[Section]
    """The fullest first."""
    left_out: int
    """How many of the selected reviews are in no section."""
    notes: list[str]
    updating: bool


class _Reviews(NamedTuple):
    """One corpus's selected reviews as columns. A missing time or rating is NaN."""

    times: Doubles
    ratings: Doubles
    complaints: Ints
    """How many aspects each complains of."""

    def figures(self, kept: Bools | slice = slice(None)) -> Figures:
        """Sum up all the reviews, or those that `kept` marks."""
        ratings = self.ratings[kept]
        rated = ratings[~np.isnan(ratings)]
        stars = float(rated.mean()) if len(rated) else None
        return Figures(len(ratings), stars, int((self.complaints[kept] > 0).sum()))


def report(selection: Selection, wanted: Filter, encoding: Encoding) -> Report:
    """Report on the reviews that the filter `wanted` selected, with a section for each corpus."""
    everything = [(own, read) for own in selection.per_corpus() if len((read := _read(own)).times)]
    everything.sort(key=lambda each: -len(each[1].times))
    shown = [each for each in everything if each[0].corpus.lexicon_version] or everything[:1]
    shown = shown[:_MOST_SECTIONS]
    dated = np.sort(np.concatenate([np.empty(0), *(read.times for _, read in shown)]))
    dated = dated[~np.isnan(dated)]
    named = list(selection.products or ())
    found = Report(
        wanted,
        _name_of(selection.db, named[0]) if len(named) == 1 else None,
        datetime.now(UTC),
        _whole_days(dated[0], dated[-1]) if len(dated) else None,
        periods_to_compare(wanted, dated, len(shown)),
        [_section(own, read) for own, read in shown],
        sum(len(read.times) for _, read in everything) - sum(len(read.times) for _, read in shown),
        [],
        selection.updating,
    )
    in_all = sum(int(read.complaints.sum()) * _encoding_cost(own.corpus) for own, read in shown)
    share_read = _COMPLAINTS_READ / max(in_all, 1)
    has_encoder = True
    for section, (own, read) in zip(found.sections, shown, strict=True):
        share = max(share_read, _FEWEST_COMPLAINTS_READ / max(read.complaints.sum(), 1))
        sample = min(int(np.ceil(len(read.times) * min(share, 1))), PROBLEMS_SAMPLE)
        rows: list[ProblemRow] = []
        try:
            rows = list(problems(own, encoding, top=30, sample=sample)) if has_encoder else []
        except NoEncoderError as error:
            has_encoder = False
            found.notes.append(f"Specific problems could not be listed. {error}")
        section.problems = [_reported(row, own, section) for row in rows[:_MOST_PROBLEMS]]
        section.problems_of = sample if has_encoder else 0
        section.fixes = _fixes(own, section, rows)
    if found.periods:
        _add_changes(found, found.periods, selection, encoding if has_encoder else None)
    return found


def periods_to_compare(
    wanted: Filter, dated: Doubles, corpora: int = 1
) -> tuple[Period, Period] | None:
    """Choose the period that a report is about, and the one of the same length before it.

    `dated` has the sorted times of the selected reviews. With no start in the filter, the period is
    the fewest latest months that give both periods enough reviews, or else the later half of them.
    """
    if not len(dated):
        return None
    since, until = wanted.period
    first, end = _whole_days(dated[0], dated[-1])
    if since:
        # A bound far beyond the reviews would leave no room for a period before it.
        since, until = max(since, _YEAR_1000), min(until or end, max(end, _YEAR_2500))
        length = relativedelta(until, since) if since.day == until.day else until - since
        start = since - length if until - since < since - _YEAR_1000 else _YEAR_1000
        return Period(start, since), Period(since, until)
    month_end = (end - timedelta(days=1)).replace(day=1) + relativedelta(months=1)
    until = min(until or month_end, month_end)
    enough = max(_FEWEST_TO_COMPARE, min(_ENOUGH_TO_COMPARE * corpora, len(dated) / 6))
    for months in _PERIOD_MONTHS:
        bounds = [until - relativedelta(months=months * steps) for steps in (2, 1, 0)]
        if np.diff(np.searchsorted(dated, list(map(times.to_micros, bounds)))).min() >= enough:
            return Period(*bounds[:2]), Period(*bounds[1:])
    middle = _whole_days(dated[len(dated) // 2], dated[-1]).since
    return (Period(first, middle), Period(middle, end)) if first < middle else None


def _encoding_cost(corpus: Corpus) -> int:
    """Return the relative cost of encoding a clause: the multilingual encoder is the slower."""
    return 1 if corpus.language == "en" else 3


def _whole_days(first: float, last: float) -> Period:
    start, end = (int(moment) // times.DAY * times.DAY for moment in (first, last))
    return Period(times.from_micros(start), times.from_micros(end + times.DAY))


def _read(selection: Selection) -> _Reviews:
    keys = list(aspects_of(selection.db, selection.corpus).live)
    parts = []
    for *own, packed in scan(
        selection, _review.created_at, _review.rating, packed_verdicts.c.verdicts
    ):
        found = unpack(packed, keys)
        complaints = np.bincount(found.review[found.sign < 0], minlength=len(packed))
        parts.append((*(np.array(each, np.float64) for each in own), complaints))
    return _Reviews._make(map(np.concatenate, zip(*parts, strict=True)))


def _section(selection: Selection, read: _Reviews) -> Section:
    specific = aspects_of(selection.db, selection.corpus).specific
    counted = totals.verdicts(selection, list(specific))
    rated = totals.ratings_by_product(selection)
    rated.pop("", None)
    aspects = {specific[key].name: own.tally for key, own in counted.items()}
    section = Section(selection.corpus, read.figures(), len(rated), aspects, _history(read))
    if len(rated) == 1:
        [summary] = product_summaries(selection.holding(list(rated)))
        section.customers_say = summary.text
    elif rated:
        section.best, section.worst = _ranked_products(selection, section, rated, counted)
    return section


def _history(read: _Reviews) -> list[tuple[str, Figures]]:
    """Give the latest months, quarters or years: the shortest step that shows most reviews."""
    is_dated = ~np.isnan(read.times)
    if not is_dated.any():
        return []
    moments = np.where(is_dated, read.times, 0).astype(np.int64).astype("datetime64[us]")
    months = moments.astype("datetime64[M]").astype(np.int64) + 1970 * 12
    first, last = (
        int(np.percentile(months[is_dated], 1, method="lower")),
        int(months[is_dated].max()),
    )
    length = next((each for each in (1, 3) if last // each - first // each < _MOST_STEPS), 12)

    def label(step: int) -> str:
        year, month = divmod(step * length, 12)
        return {1: f"{year}-{month + 1:02}", 3: f"{year} Q{month // 3 + 1}", 12: f"{year}"}[length]

    steps = months // length
    shown = range(max(first // length, last // length - _MOST_STEPS + 1), last // length + 1)
    return [(label(step), read.figures(is_dated & (steps == step))) for step in shown]


def _ranked_products(
    selection: Selection,
    section: Section,
    rated: dict[str, totals.Ratings],
    usual: dict[int, Verdicts],
) -> tuple[list[RankedProduct], list[RankedProduct]]:
    """Rank by stars or, with none, by the share of verdicts that praise.

    Either is pulled toward the category's, so that a handful of reviews cannot top a list.
    """
    specific = aspects_of(selection.db, selection.corpus).specific
    counted = totals.grouped_verdicts(selection, PRODUCT, list(specific))
    has_stars = section.figures.stars is not None

    def sides(verdicts: dict[int, Verdicts]) -> tuple[int, int]:
        tallies = [each.tally for each in verdicts.values()]
        return sum(each.positive for each in tallies), sum(each.negative for each in tallies)

    mean = section.figures.stars or sides(usual)[0] / max(sum(sides(usual)), 1)
    merits: dict[str, float] = {}
    seen = set()
    for product_id, own in rated.items():
        praise, complaints = sides(counted.get(product_id, {}))
        total, count = (
            (own.rated * (own.stars or 0), own.rated)
            if has_stars
            else (praise, praise + complaints)
        )
        # Variants that share all their reviews would fill a list with one product.
        if (
            min(own.reviews, count) >= _FEWEST_REVIEWS_RANKED
            and (own, praise, complaints) not in seen
        ):
            seen.add((own, praise, complaints))
            merits[product_id] = (total + PRIOR_REVIEWS * mean) / (count + PRIOR_REVIEWS)
    order = sorted(merits, key=lambda product_id: -merits[product_id])
    most = min(_MOST_PRODUCTS, len(order) // 2)
    names = product_names(selection.db, order[:most] + order[::-1][:most])

    def ranked(product_id: str, side: str) -> RankedProduct:
        own, verdicts = rated[product_id], counted.get(product_id, {})
        scale = own.reviews / section.figures.reviews
        excess = {
            specific[key].name: count - scale * getattr(usual.get(key, each).tally, side)
            for key, each in verdicts.items()
            if (count := getattr(each.tally, side)) >= _FEWEST_COMPLAINTS
        }
        aspect = max(
            (name for name in excess if excess[name] > 0), key=excess.__getitem__, default=None
        )
        praise = sides(verdicts)[0] / max(sum(sides(verdicts)), 1)
        return RankedProduct(
            product_id, names.get(product_id), own.reviews, own.stars, praise, aspect
        )

    best = [ranked(product_id, "positive") for product_id in order[:most]]
    return best, [ranked(product_id, "negative") for product_id in order[::-1][:most]]


def _reported(row: ProblemRow, selection: Selection, section: Section) -> ReportedProblem:
    """Name the product that has over half of a problem's reviews, if the section has several."""
    db = selection.db
    query = select(_review.product_id).where(among(db, _review.review_id, row.review_ids))
    [(product_id, reviews)] = Counter(db.scalars(query)).most_common(1)
    if not (product_id and section.products > 1 and 2 * reviews > row.reviews):
        return ReportedProblem(row, None)
    return ReportedProblem(row, _name_of(db, product_id))


def _name_of(db: Connection, product_id: str) -> str:
    return product_names(db, [product_id]).get(product_id) or product_id


def _fixes(selection: Selection, section: Section, rows: Sequence[ProblemRow]) -> list[Fix]:
    """Rank aspects by the stars that their complaints surely cost or, failing that, by number."""
    complaints = {name: each.negative for name, each in section.aspects.items()}
    drivers = {each.aspect: each for each in star_drivers(selection).drivers if each.worth_low > 0}
    names = drivers or sorted(complaints, key=lambda name: -complaints[name])
    by_id = aspects_of(selection.db, selection.corpus).names
    quotes = best_quotes(newest(selection, _REVIEWS_QUOTED_FROM), by_id).items()
    examples = {by_id[at]: quote.sentence for (at, side), quote in quotes if side == "negative"}
    # An aspect's commonest problem is more to the point than its most typical complaint.
    by_size = sorted(rows, key=lambda row: row.reviews)
    examples |= {row.aspect: row.quotes[0] for row in by_size if row.aspect}
    return [
        Fix(name, complaints[name], drivers.get(name), examples.get(name))
        for name in names
        if complaints.get(name, 0) >= _FEWEST_COMPLAINTS
    ][:_MOST_FIXES]


def _add_changes(
    found: Report, periods: tuple[Period, Period], selection: Selection, encoding: Encoding | None
) -> None:
    """Compare the two periods, and add what changed to each of a report's sections.

    The earlier period may lie outside the filter's dates, so those are replaced.
    """
    corpora = tuple(section.corpus for section in found.sections)

    def during(period: Period) -> Selection:
        since, until = (each.isoformat() for each in period)
        own = Selection.of(selection.db, replace(found.wanted, since=since, until=until))
        return replace(own, corpora=corpora)

    before, after = map(during, periods)
    sides = Sides(before, after)
    rows = sides.aspects()
    if encoding:
        sample = _COMPLAINTS_COMPARED // _encoding_cost(corpora[0])
        rows += sides.problems(encoding, sample, corpora=_SECTIONS_WITH_CHANGED_PROBLEMS)
    found.notes += sides.notes if sides.pairs else []
    for section, earlier, later in zip(
        found.sections, before.per_corpus(), after.per_corpus(), strict=True
    ):
        section.before, section.after = _read(earlier).figures(), _read(later).figures()
        names = section.corpus.category, section.corpus.language
        section.changes = [row for row in rows if (row.category, row.language) == names]
