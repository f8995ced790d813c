"""What each aspect is worth in stars: a regression of ratings on praise and complaints."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from ...models.arrays import Doubles
from ...models.insights.regression import regress
from ...models.scores import Tally
from ..entries import SIGNS
from ..events import Shelf
from ..store.interface import SEPARATOR, Store, key, pages
from .scope import Scope, fixable_aspects
from .shelves import shelves
from .verdicts import aspect_tallies

ASSOCIATION = "These are associations, not proof of cause: a fix may be worth more or less."
QUICK_SAMPLE = 4000
SPARE_ROWS = 20
"""A fit needs this many more observations than coefficients."""
_FEWEST_VERDICTS = 5


class Driver(Struct, kw_only=True):
    category: str
    language: str
    product_id: str | None = None
    aspect_id: str
    aspect: str
    outcome: Literal["stars", "sales"]
    worth: float
    """The gain with no complaints: in mean stars, or in a product's weekly sales."""
    worth_low: float
    worth_high: float
    complaint_share: float
    coefficient: float
    """Stars: of a complaint, against silence. Sales: of a support rate of 1, against 0."""
    standard_error: float
    low: float
    high: float
    praise_coefficient: float | None = None
    praise_standard_error: float | None = None


class Drivers(Struct):
    category: str
    language: str
    observations: int
    r_squared: float | None
    note: str
    """A caution to show with the figures, or why there are none."""
    drivers: list[Driver]
    """What to fix first comes first."""


def ranked(shelf: Shelf, observations: int, r_squared: float, drivers: list[Driver]) -> Drivers:
    drivers.sort(key=lambda driver: (-driver.worth, driver.aspect_id))
    return Drivers(*shelf, observations, round(r_squared, 3), ASSOCIATION, drivers)


def rounded(**figures: float) -> dict[str, Any]:
    return {name: round(value, 4) + 0.0 for name, value in figures.items()}


def star_drivers(store: Store, scope: Scope, *, sample: int = QUICK_SAMPLE) -> Drivers:
    """Effects come from the category's latest `sample` reviews; shares from all of the scope's."""
    shelf, names = scope.shelf, fixable_aspects(store, scope.shelf)
    marks = [SIGNS[side] + aspect for aspect in names for side in ("negative", "positive")]
    x, stars = _design(_digests(store, shelf, sample), marks)
    used = x.sum(axis=0) >= _FEWEST_VERDICTS
    if not used.any() or len(stars) < used.sum() + SPARE_ROWS:
        why = f"Too few reviews ({len(stars)}) have both a rating and a lexicon's aspects."
        return Drivers(*shelf, len(stars), None, why, [])
    fit = regress(x[:, used], stars)
    effects = dict(zip(np.array(marks)[used].tolist(), fit.effects, strict=True))
    counted = aspect_tallies(store, scope)
    reviews = max(shelves(store, scope.product_id).get(shelf, 0), 1)
    drivers = []
    for aspect, name in names.items():
        if complaint := effects.get(SIGNS["negative"] + aspect):
            share = counted.get(aspect, Tally()).negative / reviews
            figures = rounded(
                worth=-complaint.coefficient * share,
                worth_low=-complaint.high * share,
                worth_high=-complaint.low * share,
                complaint_share=share,
                **complaint._asdict(),
            )
            if praise := effects.get(SIGNS["positive"] + aspect):
                figures |= rounded(
                    praise_coefficient=praise.coefficient,
                    praise_standard_error=praise.standard_error,
                )
            drivers.append(
                Driver(
                    **shelf._asdict(),
                    product_id=scope.product_id,
                    aspect_id=aspect,
                    aspect=name,
                    outcome="stars",
                    **figures,
                )
            )
    return ranked(shelf, len(stars), fit.r_squared, drivers)


def _digests(store: Store, shelf: Shelf, limit: int) -> Iterator[str]:
    return chain.from_iterable(pages(store, key("digests", *shelf), descending=True, limit=limit))


def _design(digests: Iterator[str], marks: list[str]) -> tuple[Doubles, Doubles]:
    """A row for each rated review, with a one under each of its verdicts; and the ratings."""
    rated = [parts for digest in digests if (parts := digest.split(SEPARATOR))[1]]
    column = {mark: at for at, mark in enumerate(marks)}
    # All other parts of a digest go to a spare last column.
    columns = list(map(column.get, chain.from_iterable(rated), repeat(-1)))
    rows = np.repeat(np.arange(len(rated)), np.fromiter(map(len, rated), int))
    x = np.zeros((len(rated), len(marks) + 1))
    x[rows, np.array(columns, int)] = 1
    return x[:, :-1], np.array([parts[1] for parts in rated], float)
