"""An aspect's score from its counts: praise less complaints, as a share of all verdicts."""

from math import sqrt
from typing import NamedTuple

PRIOR_REVIEWS = 10
"""How many reviews' worth of weight the category's own mix has in a product's score."""
_Z_95 = 1.96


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
    >>> shrunk_score(Tally(3, 0, 0), category).score < shrunk_score(Tally(90, 0, 10), category).score
    True
    """
    weight = PRIOR_REVIEWS / (sum(category) + 3)
    total = sum(own) + PRIOR_REVIEWS
    praise = (own.positive + (category.positive + 1) * weight) / total
    complaint = (own.negative + (category.negative + 1) * weight) / total
    score = praise - complaint
    margin = _Z_95 * sqrt((praise + complaint - score**2) / (total + 1))
    return Score(round(score, 3), round(max(score - margin, -1), 3), round(min(score + margin, 1), 3))
