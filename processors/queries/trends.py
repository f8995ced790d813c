"""Sentiment week by week. A review counts in the week of its own time, however late it came."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from msgspec import Struct
from msgspec.structs import astuple

from ...models.scores import Tally, Verdicts, shrunk_score
from .. import times
from ..ingest.verdicts import PRODUCT, WEEK
from ..lexicons import aspects_of
from . import totals
from .aspects import AspectKey, Scored
from .selection import Selection

SUPPORT_DAYS = 180
_ASPECTS_SHOWN = 5
_PRODUCTS_AT_ONCE = 100
Histories = dict[int, dict[date, Verdicts]]
"""Each aspect's verdicts in each week, oldest first."""


class Week(Scored):
    """The score is pulled toward the category's score over all time."""

    week: date
    """Its Monday, in UTC."""
    mean: float
    """AABSA's weekly score: the mean score of this week's reviews, with no pull."""
    support_rate: float
    """The share of verdicts that were praise, over this week and those begun in the 180 days."""


class Trend(Struct):
    category: str
    language: str
    aspect_id: str
    aspect: str
    weeks: list[Week]
    """Oldest first. A week in which nobody spoke of the aspect is left out."""
    updating: bool


class WeeklyRow(AspectKey):
    week: date
    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float
    mean: float
    support_rate: float


def trends(selection: Selection, aspects: Sequence[str] = (), *, weeks: int = 104) -> list[Trend]:
    """The latest `weeks` points of these aspects (ids or names), or of the five most discussed."""
    parts = [(own, totals.verdicts(own.all_products())) for own in selection.each()]
    if aspects:
        chosen = [found.key for wanted in aspects for found in selection.find_aspects(wanted)]
    else:
        counted: dict[int, Verdicts] = {}
        for own, category in parts:
            counted |= category if own.products is None else totals.verdicts(own)
        chosen = sorted(counted, key=lambda key: -sum(counted[key].tally))[:_ASPECTS_SHOWN]
    found = {}
    for own, category in parts:
        corpus, stored = own.corpus, aspects_of(own.db, own.corpus).live
        for key, history in histories(own, [key for key in chosen if key in stored]).items():
            names = corpus.category, corpus.language, stored[key].aspect_id, stored[key].name
            scored = _scored(history, category.get(key, Verdicts()), weeks)
            found[key] = Trend(*names, scored, corpus.updating)
    return [found[key] for key in dict.fromkeys(chosen)]


def all_weekly(selection: Selection, *, by_product: bool = True) -> Iterator[WeeklyRow]:
    for own in selection.by_name():
        corpus, stored = own.corpus, aspects_of(own.db, own.corpus).live
        category = totals.verdicts(own.all_products())
        whole = [] if by_product else [("", histories(own, list(totals.verdicts(own))))]
        for product, found in _histories_by_product(own) if by_product else whole:
            for key, history in found.items():
                names = corpus.category, corpus.language, product or None
                subject = (*names, stored[key].aspect_id, stored[key].name)
                for week in _scored(history, category.get(key, Verdicts()), len(history)):
                    *scored, monday, mean, support = astuple(week)
                    yield WeeklyRow(*subject, monday, *scored, mean, support)  # type: ignore[call-arg]


def histories(selection: Selection, keys: Sequence[int]) -> Histories:
    return _by_aspect(totals.grouped_verdicts(selection, WEEK, keys), keys)


def _histories_by_product(selection: Selection) -> Iterator[tuple[str, Histories]]:
    discussed = totals.grouped_verdicts(selection, PRODUCT)
    products = sorted(discussed)
    for first in range(0, len(products), _PRODUCTS_AT_ONCE):
        some = tuple(products[first : first + _PRODUCTS_AT_ONCE])
        weekly = totals.weekly_verdicts_by_product(replace(selection, products=some))
        for product in some:
            yield product, _by_aspect(weekly[product], list(discussed[product]))


def _by_aspect(weekly: dict[str, dict[int, Verdicts]], keys: Sequence[int]) -> Histories:
    found: Histories = {key: {} for key in keys}
    for week in sorted(weekly, key=int):
        monday = times.monday_of(int(week))
        for key, verdicts in weekly[week].items():
            found[key][monday] = verdicts
    return found


def _scored(history: dict[date, Verdicts], category: Verdicts, latest: int) -> list[Week]:
    weeks = []
    window: deque[tuple[date, Tally]] = deque()
    praise = total = 0
    for remaining, (monday, verdicts) in enumerate(history.items(), -len(history)):
        own = verdicts.tally
        window.append((monday, own))
        praise, total = praise + own.positive, total + sum(own)
        while (monday - window[0][0]).days >= SUPPORT_DAYS:
            _, old = window.popleft()
            praise, total = praise - old.positive, total - sum(old)
        if -remaining <= latest:
            mean = round(verdicts.sentiment / sum(own), 3)
            score = shrunk_score(verdicts, category)
            weeks.append(Week(*own, *score, monday, mean, round(praise / total, 3)))
    return weeks
