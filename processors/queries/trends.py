"""Sentiment week by week. A review counts in the week of its own time, however late it came."""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice

from msgspec import Struct
from msgspec.structs import astuple

from ...models.scores import Tally, Verdicts, shrunk_score
from ..store.interface import Store, key
from .aspects import AspectKey, Scored
from .scope import Scope, aspect_names, find_aspect
from .shelves import products, shelves
from .verdicts import by_aspect, gathered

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
    aspect_id: str
    aspect: str
    weeks: list[Week]
    """Oldest first. A week in which nobody spoke of the aspect is left out."""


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


def trends(
    store: Store, scope: Scope, aspects: Sequence[str] = (), *, weeks: int = 104
) -> list[Trend]:
    """The latest `weeks` points of these aspects (ids or names), or of the five most discussed."""
    names = aspect_names(store, scope.shelf)
    chosen = list(dict.fromkeys(find_aspect(names, aspect) for aspect in aspects)) or list(
        islice(filter(names.__contains__, by_aspect(store, scope)), _ASPECTS_SHOWN)
    )
    category = by_aspect(store, Scope(scope.shelf))
    return [
        Trend(aspect, names[aspect], _scored(history, category.get(aspect, Verdicts()), weeks))
        for aspect, history in histories(store, scope, chosen).items()
    ]


def all_weekly(store: Store, *, by_product: bool = True) -> Iterator[WeeklyRow]:
    for shelf in sorted(shelves(store)):
        names = aspect_names(store, shelf)
        category = by_aspect(store, Scope(shelf))
        for product in list(products(store, shelf)) if by_product else [None]:
            scope = Scope(shelf, product)
            discussed = [aspect for aspect in by_aspect(store, scope) if aspect in names]
            for aspect, history in histories(store, scope, discussed).items():
                subject = (*shelf, product or None, aspect, names[aspect])
                for week in _scored(history, category.get(aspect, Verdicts()), len(history)):
                    *scored, monday, mean, support = astuple(week)
                    yield WeeklyRow(*subject, monday, *scored, mean, support)  # type: ignore[call-arg]


def histories(
    store: Store, scope: Scope, aspects: Sequence[str]
) -> dict[str, dict[date, Verdicts]]:
    """Each aspect's verdicts in each week, oldest first."""
    counted = store.counts([key("weeks", *scope.parts, aspect) for aspect in aspects])
    return {
        aspect: {date.fromisoformat(week): own for week, own in sorted(gathered(fields).items())}
        for aspect, fields in zip(aspects, counted, strict=True)
    }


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
