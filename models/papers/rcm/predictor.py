"""RCM's predictor (Rating and Comments Mining, section 3.3): ask the users who are most alike.

One user's similarities are worked out when they are asked for, so no users-by-users matrix exists.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats
from ...recommendation.history import History
from ...recommendation.matrices import TINY, present, row_shares, scaled, with_values
from .priorities import rarity as inverse_frequency

_USUAL_WEIGHT = 5
"""In TF-IDF: about one review's worth."""


@dataclass(frozen=True)
class Rcm:
    """A row for each user, with no ids."""

    rarity: Floats
    priorities: csr_array
    regions: csr_array
    ratings: csr_array

    @classmethod
    def fit(cls, history: History) -> Self:
        rarity = inverse_frequency(present(history.mentions).sum(axis=0), len(history.user))
        return cls(rarity, *_profiles(history, rarity))

    def scores(self, asking: History) -> Floats:
        """Users by products: like-minded users' refined ratings, weighted by equation 5."""
        priorities, regions, ratings = _profiles(asking, self.rarity)
        # The more a user keeps to one region, the less the features of a place decide.
        weight = np.ones((asking.users, 1))
        if regions.shape[1] > 1:
            weight -= regions.toarray().max(axis=1, keepdims=True)
        by_place = weight * self._by_priorities(priorities) + (1 - weight) * self._by_regions(
            regions
        )
        similarity = (by_place + self._by_ratings(ratings)) / 2
        scores: Floats = similarity.clip(0).astype(np.float32) @ self.ratings
        return scores

    @cached_property
    def _by_priorities(self) -> "Pearson":
        """Someone who has said little is taken to care about what most people do."""
        totals = self.priorities.sum(axis=0)
        return Pearson(self.priorities, _USUAL_WEIGHT * totals / (totals.sum() + TINY))

    @cached_property
    def _by_regions(self) -> "Pearson":
        return Pearson(self.regions)

    @cached_property
    def _by_ratings(self) -> "RatingPearson":
        return RatingPearson(self.ratings)


class Pearson:
    """Correlations with each row of a matrix, over all its columns.

    `offset` is added to every row, on both sides, without making the matrix dense.

    >>> rows = csr_array(np.array([[1.0, 0, 2], [3, 4, 2]]))
    >>> Pearson(rows)(rows[[0]]).round(3).tolist()
    [[1.0, -1.0]]
    """

    def __init__(self, rows: csr_array, offset: np.ndarray | float = 0.0) -> None:
        self._columns = rows.T.tocsr()
        self._width = max(rows.shape[1], 1)
        self._offset = offset = np.zeros(rows.shape[1]) + offset
        sums = rows.sum(axis=1) + offset.sum()
        squares = rows.multiply(rows).sum(axis=1) + 2 * (rows @ offset) + offset @ offset
        self._spreads = _spread(squares - sums**2 / self._width).astype(np.float32)

    def __call__(self, asking: csr_array) -> np.ndarray:
        centred = asking.toarray() + self._offset
        centred -= centred.sum(axis=1, keepdims=True) / self._width
        unit = centred / _spread((centred**2).sum(axis=1, keepdims=True))
        shared = (unit @ self._offset)[:, None].astype(np.float32)
        return (unit.astype(np.float32) @ self._columns + shared) / self._spreads  # type: ignore[no-any-return]


class RatingPearson:
    """Equation 4: correlations over the products that both users rated, about each one's mean."""

    def __init__(self, ratings: csr_array) -> None:
        self._centred = _centred(ratings).T.tocsr()
        self._rated, self._squared = present(self._centred), self._centred.power(2)

    def __call__(self, asking: csr_array) -> np.ndarray:
        centred = _centred(asking)
        spreads = (centred.power(2) @ self._rated).multiply(present(centred) @ self._squared)
        inverse = with_values(spreads, 1 / np.sqrt(spreads.data + TINY))
        return (centred @ self._centred).multiply(inverse).toarray()  # type: ignore[no-any-return]


def mean_ratings(history: History, ratings: Floats) -> csr_array:
    """Users by products, from one rating (or NaN) for each review."""
    rated = history.only(~np.isnan(ratings))
    counts = rated.authors() @ rated.product
    totals = rated.authors(ratings[~np.isnan(ratings)]) @ rated.product
    return totals.multiply(with_values(counts, 1 / counts.data))


def _profiles(history: History, rarity: Floats) -> tuple[csr_array, csr_array, csr_array]:
    authors = history.authors()
    return (
        scaled(authors @ history.mentions, columns=rarity),
        row_shares(authors @ history.region),
        mean_ratings(history, history.refined),
    )


def _centred(ratings: csr_array) -> csr_array:
    counts = np.diff(ratings.indptr)
    means = ratings.sum(axis=1) / np.maximum(counts, 1)
    return with_values(ratings, (ratings.data - np.repeat(means, counts)).round(4))


def _spread(variation: np.ndarray) -> np.ndarray:
    """Infinite for a row that does not vary, so that it correlates with nothing."""
    return np.sqrt(np.where(variation > 1e-4, variation, np.inf))
