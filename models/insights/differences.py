"""Test how two sets of reviews differ in their rates of complaint, for many subjects at once.

Each rate gets a Clopper-Pearson interval, and two are combined by Newcombe's square-and-add method.
The adjusted difference is Mantel and Haenszel's, with a stratum for each product. Intervals are
widened by the Benjamini-Hochberg procedure, so one leaves out zero only if it is a discovery.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaincinv

from ..arrays import Bools, Doubles, Ints

FALSE_DISCOVERY_RATE = 0.05
Change = Literal["real", "mix", "unclear", "none"]
"""Whether the same products fare differently, or only the mix of products differs.

It is `unclear` if the sides differ, but share too few products to tell which of those is the cause.
"""


class Counts(NamedTuple):
    """One side's numbers of reviews and complaints by product. Both sides use one order."""

    reviews: Ints
    """Its shape is (products,)."""
    complaints: Ints
    """How many of them complain of each subject. Its shape is (subjects, products)."""


class Difference(NamedTuple):
    """The second side's rate less the first's. The adjusted figures need a product on both."""

    difference: float
    low: float
    high: float
    adjusted_difference: float | None
    adjusted_low: float | None
    adjusted_high: float | None
    change: Change


def differences(
    tables: Sequence[tuple[Counts, Counts]], *, rivals: bool = False
) -> list[Difference]:
    """Compare the two sides of each table, and correct for the number of subjects in all of them.

    Every side needs a review. Between `rivals` the products are what is being compared, so their
    difference is real although they have none in common.

    Here each product keeps its rate, and the one that draws more complaints becomes the commoner:

    >>> before = Counts(np.array([900, 100]), np.array([[45, 30]]))
    >>> after = Counts(np.array([500, 500]), np.array([[25, 150]]))
    >>> [found] = differences([(before, after)])
    >>> found.difference, found.adjusted_difference, found.change
    (0.1, 0.0, 'mix')
    """
    if not tables:
        return []
    crude = np.hstack([_crude_rates(a, b) for a, b in tables])
    adjusted = np.hstack([_standardised_rates(a, b) for a, b in tables])
    whole, within = _corrected(crude), _corrected(adjusted)
    changes = np.select(
        [
            _is_clear_of_zero(whole if rivals else within),
            ~_is_clear_of_zero(whole),
            _is_mostly_mix(crude, adjusted),
        ],
        ["real", "none", "mix"],
        "unclear",
    )
    figures = (np.vstack([whole, within]).round(5) + 0.0).T.tolist()
    return [
        Difference._make([*(None if np.isnan(each) else each for each in row), change])
        for row, change in zip(figures, changes.tolist(), strict=True)
    ]


def rate_interval(complaints: Doubles, reviews: Doubles, alpha: float = 0.05) -> Doubles:
    """Give the low and the high end of each rate's Clopper-Pearson interval, as two rows.

    >>> rate_interval(np.array([0.0]), np.array([10.0])).round(2).tolist()
    [[0.0], [0.31]]
    """
    others = reviews - complaints
    low = betaincinv(np.maximum(complaints, 1e-9), others + 1, alpha / 2)
    high = betaincinv(complaints + 1, np.maximum(others, 1e-9), 1 - alpha / 2)
    return np.array([low, high])


def _is_clear_of_zero(intervals: Doubles) -> Bools:
    return np.asarray((intervals[1] > 0) | (intervals[2] < 0))


def _is_mostly_mix(crude: Doubles, adjusted: Doubles) -> Bools:
    """Tell whether holding the mix fixed removes most of each difference, and not by chance.

    As in Hausman's test, the variance of what is removed is the difference of the two variances.
    """
    (whole, low, high), (within, *ends) = (_intervals(each, 0.05) for each in (crude, adjusted))
    margin = np.sqrt(np.maximum((ends[1] - ends[0]) ** 2 - (high - low) ** 2, 0)) / 2
    removed = (whole - within) * np.sign(whole)
    return np.asarray(removed > np.maximum(margin, np.abs(whole) / 2))


def _crude_rates(a: Counts, b: Counts) -> Doubles:
    """Give four rows, with a column for each subject: A's rate, its sample size, and B's two."""
    rows = []
    for reviews, complaints in (a, b):
        rows += [complaints.sum(axis=1) / reviews.sum(), np.full(len(complaints), reviews.sum())]
    return np.array(rows)


def _standardised_rates(a: Counts, b: Counts) -> Doubles:
    """Give what `_crude_rates` does, as if both sides had one mix of their shared products."""
    shared = (a.reviews > 0) & (b.reviews > 0)
    if not shared.any():
        return np.full((4, len(a.complaints)), np.nan)
    a, b = (Counts(side.reviews[shared], side.complaints[:, shared]) for side in (a, b))
    weights = a.reviews * b.reviews / (a.reviews + b.reviews)
    weights /= weights.sum()
    pooled = (a.complaints + b.complaints) / (a.reviews + b.reviews) * weights
    rows = []
    for reviews, complaints in (a, b):
        each_review = weights / reviews
        # Unequal weights shrink the effective sample, the more if the heavy reviews complain most.
        among_complaints = pooled @ each_review / np.maximum(pooled.sum(axis=1), 1e-12)
        size = 1 / np.maximum(weights @ each_review, among_complaints)
        rows += [np.minimum(complaints @ each_review, 1), size]
    return np.array(rows)


def _intervals(rates: Doubles, alpha: float) -> Doubles:
    """Give three rows: the differences, and the low and high ends of their intervals."""
    a, a_size, b, b_size = rates
    a_low, a_high = rate_interval(a * a_size, a_size, alpha)
    b_low, b_high = rate_interval(b * b_size, b_size, alpha)
    below, above = np.hypot(b - b_low, a_high - a), np.hypot(b_high - b, a - a_low)
    return np.array([b - a, b - a - below, b - a + above])


def _corrected(rates: Doubles) -> Doubles:
    """Give the intervals at the level where Benjamini and Hochberg's step-up procedure stops.

    A subject that nobody complains of can be no discovery, so it does not count as a test.
    """
    tests = discoveries = max(int((rates[0] + rates[2] > 0).sum()), 1)
    while True:
        intervals = _intervals(rates, FALSE_DISCOVERY_RATE * discoveries / tests)
        clear_of_zero = max(int(_is_clear_of_zero(intervals).sum()), 1)
        if clear_of_zero >= discoveries:
            return intervals
        discoveries = clear_of_zero
