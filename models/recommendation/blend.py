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
    "popular": 0.3,
    "bestseller": 2.0,
    "stars": 0.3,
    "follows": 1.0,
    "trend": 0.5,
    "own words": 3.0,
    "alike": 1.0,
    "company": 1.0,
    "kin": 1.0,
    "company's kin": 1.0,
    "close pool": 0.3,
    "wide pool": 0.5,
    "praise": 0.3,
    "priorities": 1.0,
    "region": 2.0,
}
"""Where fitting starts, and what a shop with few returning customers stays near."""
_HELD_BACK = 0.3
_MOST_USERS, _MOST_CONTESTS, _RIVALS = 4000, 3, 200
_FEWEST_STARS = 3
"""A product that the user went on to rate lower was no good recommendation."""
_STIFFNESS = 5.0


@dataclass(frozen=True)
class Evidence:
    standing: Standing
    wording: Wording
    company: Company
    taste: Taste

    @classmethod
    def fit(cls, history: History) -> Self:
        wording = Wording.fit(history)
        company = Company.fit(history, wording.vectors)
        return cls(Standing.fit(history), wording, company, Taste.fit(history))

    def signals(self, asking: History) -> Signals:
        asker = Asker.of(asking)
        return self.standing(asker) | self.wording(asker) | self.company(asker) | self.taste(asker)


@dataclass(frozen=True)
class Blend:
    evidence: Evidence
    weights: Floats
    """In the order of `USUAL_WEIGHTS`."""

    @classmethod
    def fit(cls, history: History, without: Collection[str] = ()) -> Self:
        """`without` names signals to leave out, to see what they add."""
        used = np.array([name not in without for name in USUAL_WEIGHTS])
        weights = np.array(list(USUAL_WEIGHTS.values()), np.float32) * used
        if len(contests := _contests(history)):
            weights[used] = _likeliest(contests[..., used], weights[used])
        return cls(Evidence.fit(history), weights)

    def scores(self, asking: History) -> Floats:
        """Users by products."""
        signals = self.evidence.signals(asking)
        total = np.zeros((asking.users, asking.products), np.float32)
        for name, weight in zip(USUAL_WEIGHTS, self.weights, strict=True):
            total += weight * signals[name]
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
    spread = np.nanstd(contests, axis=(0, 1), dtype=float).astype(np.float32) + 1e-3
    values = np.nan_to_num(contests / spread).reshape(-1, len(usual))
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
