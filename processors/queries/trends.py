"""Score aspects week by week. A review counts in the week of its date, however late it came."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from ...models.arrays import Ints
from ...models.errors import NotFoundError, UserError
from ...models.iterables import in_lists
from ...models.scores import Tally, Verdicts, shrunk_score
from .. import times
from ..ingest.verdicts import WEEK
from ..lexicons import StoredAspect, aspects_of, defined_aspects
from . import totals
from .aspects import AspectKey, Scored
from .selection import Selection

SUPPORT_DAYS = 180
_ASPECTS_SHOWN = 5
_PRODUCTS_AT_ONCE = 5000
Histories = dict[int, dict[date, Verdicts]]
"""Each aspect's verdicts in each week, oldest first."""


class Week(Scored):
    """An aspect's counts in one week. The score is pulled toward the category's over all time."""

    week: date
    """Its Monday, in UTC."""
    mean: float
    """AABSA's weekly score: the mean score of this week's reviews, with no pull."""
    support_rate: float
    """The share of praise among verdicts in this week and those begun in the 180 days before."""


class Trend(Struct):
    """One aspect's weekly scores."""

    category: str
    language: str
    aspect_id: str
    aspect: str
    weeks: list[Week]
    """Oldest first. A week in which nobody spoke of the aspect is left out."""
    updating: bool
    sub_aspect: str | None = None
    """If it is set, the weeks count only this part of the aspect."""


class WeeklyRow(AspectKey, gc=False):
    """One aspect's figures in one week, as a row of an export."""

    week: date
    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float
    mean: float
    support_rate: float
    sub_aspect: str | None
    """If it is set, the row counts a sub-aspect that the shop has defined, and not the whole."""


def trends(
    selection: Selection,
    aspects: Sequence[str] = (),
    *,
    sub_aspect: str | None = None,
    weeks: int = 104,
) -> list[Trend]:
    """Give the latest `weeks` points of these aspects, or of the five most discussed.

    An aspect is given by its id or its name, and a sub-aspect by its name. `sub_aspect` picks that
    part of each of the aspects.
    """
    parts = [
        (own, totals.verdicts(own.all_products(), _live_keys(own)))
        for own in selection.per_corpus()
    ]
    if aspects:
        chosen = [key for wanted in aspects for key in _keys_of(selection, wanted, sub_aspect)]
    elif sub_aspect is not None:
        raise UserError("Name the aspect that the sub-aspect belongs to.")
    else:
        counted: dict[int, Verdicts] = {}
        for own, category in parts:
            of_selected = category if own.products is None else totals.verdicts(own)
            wholes = aspects_of(own.db, own.corpus).live
            counted |= {key: each for key, each in of_selected.items() if key in wholes}
        chosen = sorted(counted, key=lambda key: -sum(counted[key].tally))[:_ASPECTS_SHOWN]
    found = {}
    for own, category in parts:
        corpus, stored = own.corpus, aspects_of(own.db, own.corpus).by_key
        for key, history in histories(own, [key for key in chosen if key in stored]).items():
            names = corpus.category, corpus.language, stored[key].aspect_id, stored[key].name
            scored = _scored(history, category.get(key, Verdicts()), weeks)
            found[key] = Trend(*names, scored, corpus.updating, stored[key].sub_aspect)
    return [found[key] for key in dict.fromkeys(chosen)]


def all_weekly(selection: Selection, *, by_product: bool = True) -> Iterator[WeeklyRow]:
    """Yield each aspect's weeks for each product, or each category, the most discussed first."""
    for part in selection.by_name():
        corpus, stored = part.corpus, _exported(part)
        category = totals.verdicts(part.all_products(), stored)
        if by_product:
            for some in in_lists(
                totals.ratings_by_product(part) if stored else (), _PRODUCTS_AT_ONCE
            ):
                yield from _products_weekly(replace(part, products=tuple(some)), category)
            continue
        for key, history in histories(part, list(totals.verdicts(part, stored))).items():
            _, _, aspect_id, sub_aspect, name, *_ = stored[key]
            about = corpus.category, corpus.language, None, aspect_id, name
            for week in _scored(history, category.get(key, Verdicts()), len(history)):
                *scored, monday, mean, support = astuple(week)
                yield WeeklyRow(*about, monday, *scored, mean, support, sub_aspect)  # type: ignore[call-arg]


def histories(selection: Selection, keys: Sequence[int]) -> Histories:
    """Count each of these aspects' verdicts in each week, oldest first."""
    return _by_aspect(totals.grouped_verdicts(selection, WEEK, keys), keys)


def _products_weekly(selection: Selection, category: dict[int, Verdicts]) -> Iterator[WeeklyRow]:
    """Make the selected products' rows a column at a time, since a shop may have millions."""
    corpus, products = selection.corpus, selection.products or ()
    aspects = sorted(_exported(selection).values(), key=lambda at: at.aspect_id)
    product, aspect, week, sums = totals.weekly_sums(selection, [each.key for each in aspects])

    # Most weeks of most products have a review or two, so the same few figures keep recurring.
    @cache
    def figures(at: int, positive: int, neutral: int, negative: int, score: int) -> tuple[Any, ...]:
        own = Verdicts(Tally(positive, neutral, negative), score / 100)
        usual = category.get(aspects[at].key, Verdicts())
        return *own.tally, *shrunk_score(own, usual), _mean(own)

    places = aspect.tolist()
    return map(
        WeeklyRow,
        repeat(corpus.category),
        repeat(corpus.language),
        map([at or None for at in products].__getitem__, product.tolist()),
        map([each.aspect_id for each in aspects].__getitem__, places),
        map([each.name for each in aspects].__getitem__, places),
        map(cache(times.monday_of), week.tolist()),
        *zip(*map(figures, places, *sums.T.tolist()), strict=True),
        _support_rates(product * len(aspects) + aspect, week * 7, sums[:, :3]),
        map([each.sub_aspect for each in aspects].__getitem__, places),
    )


def _exported(selection: Selection) -> dict[int, StoredAspect]:
    """Give the live aspects and the sub-aspects that the shop has defined, by key."""
    stored = aspects_of(selection.db, selection.corpus)
    defined = sorted(stored.keys[at] for at in defined_aspects(selection.db, selection.corpus))
    return stored.live | {key: stored.by_key[key] for key in defined}


def _live_keys(selection: Selection) -> list[int]:
    stored = aspects_of(selection.db, selection.corpus).by_key
    return [key for key, each in stored.items() if each.live]


def _keys_of(selection: Selection, wanted: str, sub_aspect: str | None) -> list[int]:
    """Find an aspect, or the named part of it. A name that no aspect has may be a sub-aspect's."""
    if sub_aspect is None:
        try:
            return [found.key for found in selection.find_aspects(wanted)]
        except NotFoundError:
            if parts := _sub_aspects_named(selection, wanted):
                return [each.key for each in parts]
            raise
    wholes = {(found.corpus_key, found.aspect_id) for found in selection.find_aspects(wanted)}
    parts = _sub_aspects_named(selection, sub_aspect)
    if keys := [each.key for each in parts if (each.corpus_key, each.aspect_id) in wholes]:
        return keys
    raise NotFoundError(f"{wanted!r} has no sub-aspect {sub_aspect!r}. The lexicon lists them.")


def _sub_aspects_named(selection: Selection, name: str) -> list[StoredAspect]:
    return [
        each
        for corpus in selection.corpora
        for each in aspects_of(selection.db, corpus).by_key.values()
        if each.live and each.sub_aspect and each.sub_aspect.casefold() == name.strip().casefold()
    ]


def _by_aspect(weekly: dict[str, dict[int, Verdicts]], keys: Sequence[int]) -> Histories:
    found: Histories = {key: {} for key in keys}
    for week in sorted(weekly, key=int):
        monday = times.monday_of(int(week))
        for key, verdicts in weekly[week].items():
            found[key][monday] = verdicts
    return found


def _scored(history: dict[date, Verdicts], category: Verdicts, latest: int) -> list[Week]:
    days = np.array([monday.toordinal() for monday in history], np.int64)
    tallies = np.array([own.tally for own in history.values()], np.int64).reshape(-1, 3)
    weeks = zip(history.items(), _support_rates(0 * days, days, tallies), strict=True)
    return [
        Week(*own.tally, *shrunk_score(own, category), monday, _mean(own), support_rate)
        for (monday, own), support_rate in list(weeks)[-latest:]
    ]


def _mean(verdicts: Verdicts) -> float:
    return round(verdicts.sentiment / sum(verdicts.tally), 3)


def _support_rates(series: Ints, days: Ints, tallies: Ints) -> list[float]:
    """Return the share of praise in each week and in those of its series in the 180 days before.

    The weeks of one series are next to each other, oldest first.

    >>> tallies = np.array([[1, 0, 0], [0, 0, 3], [0, 1, 0], [2, 0, 0]])
    >>> _support_rates(np.array([5, 5, 5, 2]), np.array([0, 7, 182, 182]), tallies)
    [1.0, 0.25, 0.0, 1.0]
    """
    # Series are laid far apart on one line of time, so that no window reaches into another.
    clock = (np.cumsum(np.diff(series, prepend=-1) != 0) << 32) + days
    first = np.searchsorted(clock, clock - SUPPORT_DAYS, "right")
    running = np.cumsum(tallies, axis=0)
    window = running - (running - tallies)[first]
    rates, place = np.unique(window[:, 0] / window.sum(axis=1), return_inverse=True)
    return list(map([round(rate, 3) for rate in rates.tolist()].__getitem__, place.tolist()))
