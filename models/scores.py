"""Score an aspect as the mean of its reviews' scores, pulled toward the category's."""

from math import sqrt
from typing import NamedTuple

PRIOR_REVIEWS = 10
"""How many reviews' worth of weight the category's own mix has in a product's score."""
_Z_95 = 1.96


class Tally(NamedTuple):
    """How many reviews praise a subject, are neutral on it, and complain of it."""

    positive: int = 0
    neutral: int = 0
    negative: int = 0


class Verdicts(NamedTuple):
    """What some reviews say of one subject."""

    tally: Tally = Tally()
    sentiment: float = 0
    """The sum, over the reviews, of the mean score of each one's mentions."""


class Score(NamedTuple):
    """A score from -1 to 1, with its 95% interval."""

    score: float
    low: float
    high: float


def shrunk_score(own: Verdicts, category: Verdicts) -> Score:
    """Compute a mean score as if a few of the category's typical reviews were among these.

    >>> category = Verdicts(Tally(600, 100, 300), 270)
    >>> shrunk_score(Verdicts(Tally(3, 0, 0), 2.9), category)
    Score(score=0.43, low=-0.011, high=0.872)
    >>> shrunk_score(Verdicts(Tally(90, 0, 10), 75), category).score
    0.706
    """
    weight = PRIOR_REVIEWS / (sum(category.tally) + 3)
    return _posterior(
        own.tally.positive + (category.tally.positive + 1) * weight,
        own.tally.negative + (category.tally.negative + 1) * weight,
        own.sentiment + category.sentiment * weight,
        sum(own.tally) + PRIOR_REVIEWS,
    )


def category_score(category: Verdicts) -> Score:
    """Score a category. With nothing to be pulled toward, its prior is a review of each kind."""
    tally, sentiment = category
    return _posterior(tally.positive + 1, tally.negative + 1, sentiment, sum(tally) + 3)


def _posterior(praise: float, complaints: float, sentiment: float, total: float) -> Score:
    """Compute a mean score, with the interval of a Dirichlet over the three verdicts."""
    variance = (praise + complaints) / total - ((praise - complaints) / total) ** 2
    score, margin = sentiment / total, _Z_95 * sqrt(variance / (total + 1))
    low, high = max(score - margin, -1.0), min(score + margin, 1.0)
    return Score(round(score, 3), round(low, 3), round(high, 3))
