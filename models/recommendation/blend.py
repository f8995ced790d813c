"""The default recommender: a weighted sum of signals, with the weights fitted to the shop."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Ints
from .history import History, Ranking
from .matrices import best_first, chunks, columns_in, largest, scaled
from .signals import CoOccurrence, Popularity, Signals, Taste, TextSimilarity, Users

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
"""Fitting starts from these weights, and stays near them if few customers have come back."""
_HELD_BACK = 0.3
_MOST_USERS, _MOST_CHOICES, _RIVALS = 4000, 2, 150
_FEWEST_STARS = 3
"""A product that the user went on to rate lower was no good recommendation."""
_REGULARISATION = 5.0
ALL_SCORED_UP_TO = 2000
"""In a catalogue of more products than this, only a shortlist is scored for each user."""
_SHORTLIST, _SHORTLISTED_FOR_EACH = 400, 10
"""A shortlist has this many products, or this many for each one that is asked for if more."""


@dataclass(frozen=True)
class SignalModels:
    """The fitted families of signals."""

    popularity: Popularity
    words: TextSimilarity
    subjects: TextSimilarity
    co_occurrence: CoOccurrence
    taste: Taste

    @classmethod
    def fit(cls, history: History) -> Self:
        words, subjects = (TextSimilarity.fit(history, by_subject=each) for each in (False, True))
        co_occurrence = CoOccurrence.fit(history, subjects.vectors)
        return cls(Popularity.fit(history), words, subjects, co_occurrence, Taste.fit(history))

    def signals(self, users: Users) -> Signals:
        text = self.words(users, "words") | self.subjects(users, "subjects")
        return self.popularity(users) | text | self.co_occurrence(users) | self.taste(users)


@dataclass(frozen=True)
class Blend:
    """Scores products for users by a weighted sum of signals."""

    models: SignalModels
    weights: Floats
    """Two rows in the order of `USUAL_WEIGHTS`: each weight, and its change with popularity."""

    @classmethod
    def fit(cls, history: History, without: Collection[str] = ()) -> Self:
        """Fit the signals and their weights. Any named in `without` are left out."""
        used = np.array([name not in without for name in USUAL_WEIGHTS])
        weights = np.outer([1, 0], list(USUAL_WEIGHTS.values()) * used).astype(np.float32)
        if len(choices := _choice_sets(history)):
            values = choices * used
            values = np.concatenate([values, values * choices[..., :1]], axis=-1)
            weights = _fit_logit(values, weights.ravel()).reshape(2, -1).astype(np.float32)
        return cls(SignalModels.fit(history), weights)

    def scores(self, history: History) -> Floats:
        """Score every product for each user of the history."""
        return self._weighted(self.models.signals(Users.of(history)))

    def best(self, history: History, top: int, allowed: Bools) -> list[Ranking]:
        """Rank each user's `top` products, of the `allowed` ones that they have not reviewed.

        The cost for a user does not grow with the catalogue, since a large one is shortlisted.
        """
        size = max(_SHORTLIST, _SHORTLISTED_FOR_EACH * top)
        if history.products <= max(ALL_SCORED_UP_TO, size):
            return history.best_unreviewed(self.scores(history), top, allowed)
        users = Users.of(history)
        shortlists = self._shortlists(users, size, allowed)
        scores = self._weighted(self.models.signals(replace(users, shortlists=shortlists.clip(0))))
        scores[shortlists < 0] = -np.inf
        chosen = (best_first(row, top) for row in scores)
        return [(shortlists[user, own], scores[user, own]) for user, own in enumerate(chosen)]

    def _weighted(self, signals: Signals) -> Floats:
        total, popular = np.zeros(signals["trend"].shape, np.float32), signals["popular"]
        for name, (weight, change) in zip(USUAL_WEIGHTS, self.weights.T, strict=True):
            if name in signals:
                total += (weight + change * popular) * signals[name]
        return total

    def _shortlists(self, users: Users, size: int, allowed: Bools) -> Ints:
        """List the products related to each user's own, and fill up with general favourites.

        A row is in order of product, and is padded with -1 if too few products are left.
        """
        related = scaled(self.models.co_occurrence.related(users), columns=allowed)
        related, reviewed = largest(related, size * 2 // 3), users.reviewed
        periods = self.models.popularity.period_of(users).tolist()
        favourites = {at: self._favourites[at] for at in set(periods)}
        if not allowed.all():
            favourites = {at: ranked[allowed[ranked]] for at, ranked in favourites.items()}
        shortlists, taken = np.full((len(periods), size), -1), np.zeros_like(allowed)
        for user, period in enumerate(periods):
            own, near = columns_in(reviewed, user), columns_in(related, user)
            taken[own] = True
            near = near[~taken[near]]
            taken[near] = True
            general = favourites[period][: size + len(own)]
            row = np.concatenate([near, general[~taken[general]]])[:size]
            shortlists[user, : len(row)] = np.sort(row)
            taken[own] = taken[near] = False
        return shortlists

    @cached_property
    def _favourites(self) -> Ints:
        """For each period, all products in order of what they score without regard to the user."""
        popularity = self.models.popularity
        general = {"trend": popularity.trend, "praise": self.models.taste.overall_praise}
        return np.argsort(-self._weighted(popularity.lasting | general), axis=1)


def _choice_sets(history: History) -> Floats:
    """Hold back users' last reviews, and set each against products that they have not reviewed.

    The result is choices by products by signals. In each choice, the user's product comes first.
    """
    held = history.latest(_HELD_BACK)
    earlier, later = history.only(~held), history.only(held & ~(history.stars < _FEWEST_STARS))
    chosen, reviewed = later.authors() @ later.product, earlier.authors() @ earlier.product
    random = np.random.default_rng(0)
    users = random.permutation(np.flatnonzero(np.diff(chosen.indptr)))[:_MOST_USERS]
    if not len(users):
        return np.zeros(0, np.float32)
    models = SignalModels.fit(earlier)
    # A product that only held-back reviews know would teach that obscurity wins.
    known = models.popularity.reviews > 0
    is_large = history.products > ALL_SCORED_UP_TO
    choices = []
    for some in chunks(users, min(history.products, ALL_SCORED_UP_TO) * len(USUAL_WEIGHTS) // 4):
        batch, is_open = Users.of(earlier.of_users(some)), known & (reviewed[some].toarray() == 0)
        user, winner = largest(chosen[some], _MOST_CHOICES).sorted_indices().nonzero()
        user, winner = (each[is_open[user, winner]] for each in (user, winner))
        rivals = random.integers(history.products, size=(len(user), _RIVALS))
        products = places = np.column_stack([winner, rivals])
        if is_large:
            # A user's choices are laid side by side, and are all that is scored for them.
            nth = np.arange(len(user)) - np.searchsorted(user, user)
            places = nth[:, None] * (1 + _RIVALS) + np.arange(1 + _RIVALS)
            shortlists = np.zeros((len(some), _MOST_CHOICES * (1 + _RIVALS)), np.int64)
            shortlists[user[:, None], places] = products
            batch = replace(batch, shortlists=shortlists)
        signals = models.signals(batch)
        shape, at = signals["trend"].shape, (user[:, None], places)
        values = [np.broadcast_to(signals[name], shape)[at] for name in USUAL_WEIGHTS]
        could_win = is_open[user[:, None], products][..., None]
        choices.append(np.where(could_win, np.stack(values, -1, dtype=np.float32), np.nan))
    return np.concatenate(choices)


def _fit_logit(choices: Floats, usual: Floats) -> Floats:
    """Fit a multinomial logit, pulled toward the `usual` weights. NaN marks a rival to ignore."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    barred = np.isnan(choices[..., 0])
    values = np.nan_to_num(choices, copy=False).reshape(-1, len(usual))
    spread = np.array([column.std() for column in values.T]) + 1e-3
    values /= spread
    start = usual * spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (values @ weights.astype(np.float32)).reshape(barred.shape)
        chances = softmax(np.where(barred, -np.inf, scores), axis=1)
        surprise = -np.log(chances[:, 0] + 1e-30).sum(dtype=float)
        chances[:, 0] -= 1
        away = weights - start
        pull = _REGULARISATION * away
        return surprise + pull @ away, chances.ravel() @ values + 2 * pull

    found = minimize(
        loss, start.astype(float), jac=True, method="L-BFGS-B", options={"maxiter": 60}
    )
    return found.x / spread  # type: ignore[no-any-return]
