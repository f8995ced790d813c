"""The default recommender: a weighted sum of signals, with the weights fitted to the shop."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats
from .history import History
from .matrices import chunks, largest
from .signals import Asker, Company, Signals, Standing, Taste, Wording

USUAL_WEIGHTS = {
    "popular": 0.5,
    "bestseller": 1.5,
    "stars": 0.3,
    "follows": 0.5,
    "trend": 0.5,
    "own words": 2.0,
    "like words": 1.5,
    "own subjects": 1.0,
    "like subjects": 0.3,
    "company": 1.0,
    "twin": -0.5,
    "close pool": 0.3,
    "wide pool": 0.5,
    "praise": 0.3,
    "priorities": 1.0,
    "region": 2.0,
}
"""Where fitting starts, and what a shop with few returning customers stays near."""
_HELD_BACK = 0.3
_MOST_USERS, _MOST_CONTESTS, _RIVALS = 4000, 2, 150
_FEWEST_STARS = 3
"""A product that the user went on to rate lower was no good recommendation."""
_STIFFNESS = 5.0


@dataclass(frozen=True)
class Evidence:
    standing: Standing
    words: Wording
    subjects: Wording
    company: Company
    taste: Taste

    @classmethod
    def fit(cls, history: History) -> Self:
        words, subjects = (Wording.fit(history, by_subject=each) for each in (False, True))
        company = Company.fit(history, subjects.vectors)
        return cls(Standing.fit(history), words, subjects, company, Taste.fit(history))

    def signals(self, asking: History) -> Signals:
        asker = Asker.of(asking)
        wording = self.words(asker, "words") | self.subjects(asker, "subjects")
        return self.standing(asker) | wording | self.company(asker) | self.taste(asker)


@dataclass(frozen=True)
class Blend:
    evidence: Evidence
    weights: Floats
    """Two rows in the order of `USUAL_WEIGHTS`: each weight, and its change with popularity."""

    @classmethod
    def fit(cls, history: History, without: Collection[str] = ()) -> Self:
        """`without` names signals to leave out, to see what they add."""
        used = np.array([name not in without for name in USUAL_WEIGHTS])
        weights = np.outer([1, 0], list(USUAL_WEIGHTS.values()) * used).astype(np.float32)
        if len(contests := _contests(history)):
            values = contests * used
            values = np.concatenate([values, values * contests[..., :1]], axis=-1)
            weights = _likeliest(values, weights.ravel()).reshape(2, -1).astype(np.float32)
        return cls(Evidence.fit(history), weights)

    def scores(self, asking: History) -> Floats:
        """Users by products."""
        signals = self.evidence.signals(asking)
        total = np.zeros((asking.users, asking.products), np.float32)
        popular = signals["popular"]
        for name, (weight, change) in zip(USUAL_WEIGHTS, self.weights.T, strict=True):
            total += (weight + change * popular) * signals[name]
        return total


def _contests(history: History) -> Floats:
    """Hold back users' last reviews, and set each against products that they have not reviewed.

    The result is contests by products by signals. The product that won comes first.
    """
    held = history.latest(_HELD_BACK)
    earlier, later = history.only(~held), history.only(held & ~(history.stars < _FEWEST_STARS))
    chosen, reviewed = later.authors() @ later.product, earlier.authors() @ earlier.product
    random = np.random.default_rng(0)
    users = random.permutation(np.flatnonzero(np.diff(chosen.indptr)))[:_MOST_USERS]
    if not len(users):
        return np.zeros(0, np.float32)
    evidence = Evidence.fit(earlier)
    # A product that only held-back reviews know would teach that obscurity wins.
    known = evidence.standing.reviews > 0
    contests = []
    for some in chunks(users, history.products * len(USUAL_WEIGHTS) // 4):
        signals = evidence.signals(earlier.of_users(some))
        open_to = known & (reviewed[some].toarray() == 0)
        user, winner = np.nonzero(largest(chosen[some], _MOST_CONTESTS).toarray() * open_to)
        rivals = random.integers(history.products, size=(len(user), _RIVALS))
        at = user[:, None], np.column_stack([winner, rivals])
        values = [np.broadcast_to(signals[name], open_to.shape)[at] for name in USUAL_WEIGHTS]
        contests.append(
            np.where(open_to[at][..., None], np.stack(values, -1, dtype=np.float32), np.nan)
        )
    return np.concatenate(contests)


def _likeliest(contests: Floats, usual: Floats) -> Floats:
    """Multinomial logit, pulled toward the `usual` weights. NaN marks a rival that cannot win."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    barred = np.isnan(contests[..., 0])
    values = np.nan_to_num(contests, copy=False).reshape(-1, len(usual))
    spread = np.array([column.std() for column in values.T]) + 1e-3
    values /= spread
    start = usual * spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (values @ weights.astype(np.float32)).reshape(barred.shape)
        chances = softmax(np.where(barred, -np.inf, scores), axis=1)
        surprise = -np.log(chances[:, 0] + 1e-30).sum(dtype=float)
        chances[:, 0] -= 1
        away = weights - start
        return surprise + _STIFFNESS * away @ away, chances.ravel() @ values + 2 * _STIFFNESS * away

    found = minimize(
        loss, start.astype(float), jac=True, method="L-BFGS-B", options={"maxiter": 60}
    )
    return found.x / spread  # type: ignore[no-any-return]
