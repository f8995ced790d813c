"""An aspect's score from its counts: praise less complaints, as a share of all verdicts."""

from math import sqrt
from typing import NamedTuple

PRIOR_REVIEWS = 10
"""How many reviews' worth of weight the category's own mix has in a product's score."""
Z_95 = 1.96


class Tally(NamedTuple):
    """Numbers of reviews."""

    positive: int = 0
    neutral: int = 0
    negative: int = 0


class Score(NamedTuple):
    """From -1 to 1, with a 95% interval."""

    score: float
    low: float
    high: float


def shrunk_score(own: Tally, category: Tally) -> Score:
    """The mean and spread of a Dirichlet posterior whose prior is the category's mix.

    >>> category = Tally(600, 100, 300)
    >>> shrunk_score(Tally(3, 0, 0), category), shrunk_score(Tally(90, 0, 10), category).score
    (Score(score=0.461, low=0.021, high=0.901), 0.754)
    """
    weight = PRIOR_REVIEWS / (sum(category) + 3)
    praise = own.positive + (category.positive + 1) * weight
    complaints = own.negative + (category.negative + 1) * weight
    return _posterior(praise, complaints, sum(own) + PRIOR_REVIEWS)


def category_score(category: Tally) -> Score:
    """A category has nothing to be pulled toward, so its prior is one review of each kind."""
    return _posterior(category.positive + 1, category.negative + 1, sum(category) + 3)


def _posterior(praise: float, complaints: float, total: float) -> Score:
    score = (praise - complaints) / total
    margin = Z_95 * sqrt(((praise + complaints) / total - score**2) / (total + 1))
    low, high = max(score - margin, -1.0), min(score + margin, 1.0)
    return Score(round(score, 3), round(low, 3), round(high, 3))
