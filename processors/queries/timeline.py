"""Score one aspect through time, in calendar periods that hold enough reviews to be read.

Unlike a weekly trend, nothing here is pulled toward the category, and the whole history is covered.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from statistics import median
from typing import Literal, get_args

from msgspec import Struct
from sqlalchemy import func, select

from ...models.errors import NotFoundError
from ...models.scores import Tally, Verdicts, category_score
from .. import times
from ..database.schema import stored_reviews, stored_verdicts
from ..lexicons import aspects_of
from .aspects import Scored
from .scan import scan_conditions
from .selection import Selection

Length = Literal["week", "month", "quarter", "year"]
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_ENOUGH_VERDICTS = 12
"""A length of period suits an aspect if its median period has this many verdicts."""
_FEWEST_PERIODS, _MOST_PERIODS = 4, 70
_review, _verdict = stored_reviews.c, stored_verdicts.c
_FIRST_MONDAY = times.monday_of(0)
_DAY = ((_review.created_at - times.FIRST_MONDAY) // times.DAY).label("day")


class Period(Scored):
    """An aspect's counts in one period. The score is the plain mean of the period's reviews."""

    since: date
    until: date
    """The first day after it, in UTC."""


class Timeline(Struct):
    """An aspect's scores in periods of one length."""

    length: Length
    periods: list[Period]
    """Oldest first. A period in which nobody spoke of the aspect is left out."""
    updating: bool


class Month(Struct):
    """A calendar month, with its number of reviews."""

    month: str
    """As in 2024-03."""
    reviews: int


def timeline(
    selection: Selection, aspect: str, sub_aspect: str | None = None, length: Length | None = None
) -> Timeline:
    """Score an aspect, given by id or name. With no `length`, one is chosen to suit the reviews."""
    days = list(_daily(selection, aspect, sub_aspect))
    by_length = {each: _periods(days, each) for each in get_args(Length)}
    length = length or _fitting(by_length)
    return Timeline(length, by_length[length], selection.updating)


def months(selection: Selection) -> list[Month]:
    """List the months in which the selected reviews were written, oldest first."""
    query = select(_DAY, func.count()).where(*selection.where(), _review.created_at.is_not(None))
    counts: Counter[str] = Counter()
    for day, reviews in selection.db.execute(query.group_by("day")):
        counts[f"{_FIRST_MONDAY + timedelta(day):%Y-%m}"] += reviews
    return [Month(*each) for each in sorted(counts.items())]


def _daily(
    selection: Selection, aspect: str, sub_aspect: str | None
) -> Iterable[tuple[date, int, int, int]]:
    """Yield each day and sign with its number of verdicts and their summed score, in hundredths."""
    found = {each.corpus_key: each.aspect_id for each in selection.find_aspects(aspect)}
    for own in (own for own in selection.per_corpus() if own.corpus.key in found):
        key = aspects_of(own.db, own.corpus).keys.get((found[own.corpus.key], sub_aspect))
        if key is None:
            raise NotFoundError(f"The aspect {aspect!r} has no sub-aspect {sub_aspect!r}.")
        query = select(_DAY, _verdict.sign, func.count(), func.sum(_verdict.score)).where(
            _verdict.review_key == _review.key,
            _verdict.aspect_key == key,
            _review.created_at.is_not(None),
            *scan_conditions(own),
        )
        for day, sign, verdicts, score in own.db.execute(query.group_by("day", _verdict.sign)):
            yield _FIRST_MONDAY + timedelta(day), sign, verdicts, int(score)


def _periods(days: list[tuple[date, int, int, int]], length: Length) -> list[Period]:
    signs: dict[tuple[date, date], Counter[int]] = defaultdict(Counter)
    scores: Counter[tuple[date, date]] = Counter()
    for day, sign, verdicts, score in days:
        bounds = _bounds(day, length)
        signs[bounds][sign] += verdicts
        scores[bounds] += score
    periods = []
    for bounds, own in sorted(signs.items()):
        tally, sentiment = Tally(own[1], own[0], own[-1]), scores[bounds] / 100
        mean = round(sentiment / sum(tally), 3)
        # A few reviews that all agree have no spread of their own, so the interval needs a prior.
        _, low, high = category_score(Verdicts(tally, sentiment))
        periods.append(Period(*tally, mean, min(low, mean), max(high, mean), *bounds))
    return periods


def _bounds(day: date, length: Length) -> tuple[date, date]:
    """Return the first day of the period that holds a day, and the first day after it."""
    if length == "week":
        monday = day - timedelta(day.weekday())
        return monday, monday + timedelta(7)
    return times.calendar_period(day, _MONTHS_IN[length])


def _fitting(by_length: dict[Length, list[Period]]) -> Length:
    """Choose the shortest length whose typical period is well filled, of those that give a few."""
    lengths = [each for each, own in by_length.items() if len(own) >= _FEWEST_PERIODS]
    for length in lengths:
        sizes = [each.positive + each.neutral + each.negative for each in by_length[length]]
        if median(sizes) >= _ENOUGH_VERDICTS and len(sizes) <= _MOST_PERIODS:
            return length
    return lengths[-1] if lengths else "week"
