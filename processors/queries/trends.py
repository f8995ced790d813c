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
    if aspects:
        chosen = [found.key for wanted in aspects for found in selection.find_aspects(wanted)]
    else:
        counted = {k: v for own in selection.each() for k, v in totals.verdicts(own).items()}
        chosen = sorted(counted, key=lambda key: -sum(counted[key].tally))[:_ASPECTS_SHOWN]
    found = {}
    for own in selection.each():
        corpus, stored = own.corpus, aspects_of(own.db, own.corpus).live
        keys = [key for key in chosen if key in stored]
        category = totals.verdicts(own.all_products(), keys)
        for key, history in histories(own, keys).items():
            names = corpus.category, corpus.language, stored[key].aspect_id, stored[key].name
            scored = _scored(history, category.get(key, Verdicts()), weeks)
            found[key] = Trend(*names, scored, corpus.updating)
    return [found[key] for key in dict.fromkeys(chosen)]


def all_weekly(selection: Selection, *, by_product: bool = True) -> Iterator[WeeklyRow]:
    for own in selection.by_name():
        corpus, stored = own.corpus, aspects_of(own.db, own.corpus).live
        category = totals.verdicts(own.all_products())
        if by_product:
            parts = sorted(totals.grouped_verdicts(own, PRODUCT).items())
        else:
            parts = [("", totals.verdicts(own))]
        for product, discussed in parts:
            part = replace(own, products=(product,)) if by_product else own
            for key, history in histories(part, list(discussed)).items():
                names = corpus.category, corpus.language, product or None
                subject = (*names, stored[key].aspect_id, stored[key].name)
                for week in _scored(history, category[key], len(history)):
                    *scored, monday, mean, support = astuple(week)
                    yield WeeklyRow(*subject, monday, *scored, mean, support)  # type: ignore[call-arg]


def histories(selection: Selection, keys: Sequence[int]) -> dict[int, dict[date, Verdicts]]:
    """Each aspect's verdicts in each week, oldest first."""
    found: dict[int, dict[date, Verdicts]] = {key: {} for key in keys}
    weekly = totals.grouped_verdicts(selection, WEEK, keys)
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
