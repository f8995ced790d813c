"""Estimate what each aspect is worth in stars, by regressing ratings on praise and complaints."""

from itertools import compress
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from sqlalchemy import select

from ...models.arrays import Doubles
from ...models.insights.regression import regress
from ...models.scores import Verdicts
from ..corpora import Corpus
from ..database.schema import packed_verdicts, stored_reviews
from ..ingest.verdicts import unpack
from ..lexicons import aspects_of
from . import DRIVERS_SAMPLE, totals
from .selection import Selection

ASSOCIATION = "These are associations, not proof of cause: a fix may be worth more or less."
SPARE_ROWS = 20
"""A fit needs this many more observations than coefficients."""
_FEWEST_VERDICTS = 5


class Driver(Struct, kw_only=True):
    """The estimated effect of one aspect on stars or on sales, with 95% intervals."""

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
    """For stars, the effect of a complaint against no mention.

    For sales, the effect of a support rate of 1 against 0.
    """
    standard_error: float
    low: float
    high: float
    praise_coefficient: float | None = None
    praise_standard_error: float | None = None


class Drivers(Struct):
    """One corpus's regression, with a driver for each aspect that it could estimate."""

    category: str
    language: str
    observations: int
    r_squared: float | None
    note: str
    """A caution to show with the figures, or why there are none."""
    drivers: list[Driver]
    """The aspect that is most worth fixing comes first."""
    updating: bool


def ranked(corpus: Corpus, observations: int, r_squared: float, drivers: list[Driver]) -> Drivers:
    """Make the result of a fit, with its drivers in order of worth."""
    drivers.sort(key=lambda driver: (-driver.worth, driver.aspect_id))
    names = corpus.category, corpus.language
    return Drivers(*names, observations, round(r_squared, 3), ASSOCIATION, drivers, corpus.updating)


def unfitted(corpus: Corpus, observations: int, why: str) -> Drivers:
    """Make a result that has no drivers, and says why."""
    return Drivers(corpus.category, corpus.language, observations, None, why, [], corpus.updating)


def rounded(**figures: float) -> dict[str, Any]:
    """Round each figure to four places, with no negative zero."""
    return {name: round(value, 4) + 0.0 for name, value in figures.items()}


def star_drivers(selection: Selection, *, sample: int = DRIVERS_SAMPLE) -> Drivers:
    """Fit one corpus. Effects come from the latest `sample` rated reviews of all its products.

    The shares of reviews that complain are of the selected products alone.
    """
    corpus = selection.corpus
    aspects = aspects_of(selection.db, corpus).specific
    sides = [(key, sign) for key in aspects for sign in (-1, 1)]
    x, stars = _design(selection.all_products(), list(aspects), sample)
    used = x.sum(axis=0) >= _FEWEST_VERDICTS
    if not used.any() or len(stars) < used.sum() + SPARE_ROWS:
        why = f"Too few reviews ({len(stars)}) have both a rating and a lexicon's aspects."
        return unfitted(corpus, len(stars), why)
    fit = regress(x[:, used], stars)
    effects = dict(zip(compress(sides, used), fit.effects, strict=True))
    counted, reviews = totals.verdicts(selection), max(totals.ratings(selection).reviews, 1)
    products = selection.products or ()
    drivers = []
    for key, aspect in aspects.items():
        if complaint := effects.get((key, -1)):
            share = counted.get(key, Verdicts()).tally.negative / reviews
            figures = rounded(
                worth=-complaint.coefficient * share,
                worth_low=-complaint.high * share,
                worth_high=-complaint.low * share,
                complaint_share=share,
                **complaint._asdict(),
            )
            if praise := effects.get((key, 1)):
                figures |= rounded(
                    praise_coefficient=praise.coefficient,
                    praise_standard_error=praise.standard_error,
                )
            drivers.append(
                Driver(
                    category=corpus.category,
                    language=corpus.language,
                    product_id=products[0] if len(products) == 1 else None,
                    aspect_id=aspect.aspect_id,
                    aspect=aspect.name,
                    outcome="stars",
                    **figures,
                )
            )
    return ranked(corpus, len(stars), fit.r_squared, drivers)


def joint_drivers(selection: Selection, *, sample: int = DRIVERS_SAMPLE) -> Drivers:
    """Fit each selected corpus, and rank all their drivers in the main corpus's result."""
    main = selection.main()
    fit = star_drivers(main, sample=sample)
    for part in selection.per_corpus():
        if part.corpus != main.corpus:
            fit.drivers += star_drivers(part, sample=sample).drivers
    fit.drivers.sort(key=lambda driver: -driver.worth)
    fit.updating = selection.updating
    fit.note = ASSOCIATION if fit.drivers else fit.note
    return fit


def _design(selection: Selection, keys: list[int], sample: int) -> tuple[Doubles, Doubles]:
    """Return the design matrix and the ratings. Each aspect has a complaint and a praise column."""
    review, packed = stored_reviews.c, packed_verdicts.c
    latest = select(review.key, review.rating).where(*selection.where(), review.rating.is_not(None))
    chosen = latest.order_by(review.sorted_at.desc(), review.review_id.desc()).limit(sample)
    own = chosen.subquery().c
    query = select(own.rating, packed.verdicts).where(packed.review_key == own.key)
    rows = sorted(map(tuple, selection.db.execute(query).all())) if keys else []
    found = unpack([verdicts for _, verdicts in rows], keys)
    x = np.zeros((len(rows), 2 * len(keys)))
    x[found.review, 2 * found.aspect + (found.sign > 0)] = found.sign != 0
    return x, np.array([rating for rating, _ in rows])
