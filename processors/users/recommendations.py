"""Recommend products. The models are fitted now and then, and a user's reviews are read live."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from threading import Lock

import msgspec
import numpy as np
from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.arrays import Bools, Floats
from ...models.errors import UserError
from ...models.iterables import in_lists
from ...models.papers.rcm.predictor import Rcm
from ...models.recommendation.blend import Blend
from ...models.recommendation.history import History, Ranking
from ...models.recommendation.matrices import best_first
from ...models.recommendation.packing import unpack
from ..database.bulk import among, columns
from ..database.engine import Database
from ..database.schema import stored_reviews
from ..filters import Filter
from ..queries import profiles, totals
from ..queries.selection import Selection
from . import fitting
from .catalogue import Catalogue
from .reasons import Reasons

METHODS = ("blend", "rcm", "popular")
_USERS_READ_AT_ONCE = 5000
_USERS_SCORED_AT_ONCE = {"blend": 500, "rcm": 32, "popular": 32}
_MOST_REVIEWS = 1000
"""An id with more is a shared one, such as "guest", and its newest reviews stand for it."""
_TIE_BREAK = 1e-6
_EVERYTHING = Filter()


class Recommendation(Struct, frozen=True, gc=False):
    """One product that is recommended to a user, with the reason."""

    product_id: str
    score: float
    """Orders one user's list; it means nothing across users or methods."""
    because: str


class Recommendations(Struct, frozen=True):
    """One user's recommended products, the best first."""

    user_id: str
    products: list[Recommendation]


class RecommendationRow(Struct, gc=False):
    """One recommended product, as a row of a flat table. A user's best has the rank 1."""

    user_id: str
    rank: int
    product_id: str
    score: float
    because: str


@dataclass(frozen=True, slots=True)
class _Fit:
    id: str
    catalogue: Catalogue
    blend: Blend
    rcm: Rcm


class Recommender:
    """Holds the fitted models in memory, and loads newer ones. Threads may share one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._fit: _Fit | None = None
        self._loading = Lock()

    def recommend(
        self,
        users: Sequence[str] | None,
        top: int = 10,
        method: str = "blend",
        wanted: Filter = _EVERYTHING,
    ) -> Iterator[Recommendations]:
        """Yield each user's `top` products, of those that they have not reviewed.

        If `users` is None, that is everyone who has a review. An unknown user gets the popular
        list. A product is offered only if it has a review that is `wanted`.
        """
        if method not in METHODS:
            raise UserError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
        fit = self._current()
        with self._database.read() as db:
            everything, selection = Selection.of(db), Selection.of(db, wanted)
            asked = profiles.user_ids(everything) if users is None else users
            if fit is None:
                yield from (Recommendations(user, []) for user in asked)
                return
            ranker = _Ranker(fit, method, top, _allowed(fit, selection, wanted))
            reasons = Reasons(everything, fit.catalogue.products)
            for some in in_lists(asked, _USERS_READ_AT_ONCE):
                ids = some if users is None else [profiles.stored_id(db, u) or u for u in some]
                ranked, known = ranker.rank(db, ids), dict(profiles.profiles(everything, ids))
                reasons.load(chain.from_iterable(products for products, _ in ranked.values()))
                for user, user_id in zip(some, ids, strict=True):
                    products, scores = ranked[user_id]
                    why = reasons.for_user(products, known[user_id])
                    yield Recommendations(user, list(map(Recommendation, products, scores, why)))

    def _current(self) -> _Fit | None:
        """Return the latest fit. One is made here only if there is none, in memory or stored."""
        with self._loading:
            with self._database.read() as db:
                stamp = fitting.stamp_of(db)
            missing = stamp.format != fitting.FORMAT
            if self._fit and (missing or stamp.id == self._fit.id):
                return self._fit
            if missing:
                fitting.refit(self._database)
            with self._database.read() as db:
                self._fit = _load(db) or self._fit
            return self._fit


def _load(db: Connection) -> _Fit | None:
    if not (parts := fitting.parts_of(db)):
        return None
    catalogue = msgspec.json.decode(parts[fitting.CATALOGUE], type=Catalogue)
    models = unpack(Blend, parts[fitting.BLEND]), unpack(Rcm, parts[fitting.RCM])
    return _Fit(fitting.stamp_of(db).id, catalogue, *models)


def _allowed(fit: _Fit, selection: Selection, wanted: Filter) -> Bools:
    """Mark the catalogue's products that have a review which the filter keeps."""
    if wanted == _EVERYTHING:
        return np.ones(len(fit.catalogue.products), np.bool_)
    selected = set(totals.product_ids(selection))
    return np.array([product in selected for product in fit.catalogue.products])


@dataclass(frozen=True)
class _Ranker:
    """Ranks the allowed products for users, by one method."""

    fit: _Fit
    method: str
    top: int
    allowed: Bools

    def rank(self, db: Connection, user_ids: list[str]) -> dict[str, tuple[list[str], list[float]]]:
        """Return each user's best products and their scores."""
        rankings: dict[str, Ranking] = {}
        if keys := _review_keys(db, user_ids):
            history, known = self.fit.catalogue.history(db, keys)
            step = _USERS_SCORED_AT_ONCE[self.method]
            for first in range(0, len(known), step):
                some = history.of_users(np.arange(len(known))[first : first + step])
                rankings.update(zip(known[first:], self._best(some), strict=False))
        name_of, named = self.fit.catalogue.product_ids.__getitem__, {}
        for user_id in user_ids:
            places, scores = rankings.get(user_id) or self._for_newcomers
            named[user_id] = (
                list(map(name_of, places.tolist())),
                scores.astype(float).round(3).tolist(),
            )
        return named

    def _best(self, history: History) -> list[Ranking]:
        if self.method == "blend":
            return self.fit.blend.best(history, self.top, self.allowed)
        scores = self._popular
        if self.method == "rcm":
            # Popularity orders what no like-minded user has rated.
            scores = self.fit.rcm.scores(history) + scores * _TIE_BREAK
        return history.best_unreviewed(scores, self.top, self.allowed)

    @cached_property
    def _popular(self) -> Floats:
        return self.fit.blend.models.popularity.for_newcomers()

    @cached_property
    def _for_newcomers(self) -> Ranking:
        chosen = best_first(np.where(self.allowed, self._popular, -np.inf), self.top)
        return chosen, self._popular[chosen]


def _review_keys(db: Connection, user_ids: list[str]) -> list[int]:
    """List the keys of these users' newest reviews, a user at a time and oldest first."""
    review = stored_reviews.c
    query = select(review.user_id, review.sorted_at, review.review_id, review.key)
    rows = sorted(zip(*columns(db, query.where(among(db, review.user_id, user_ids))), strict=True))
    by_user = (list(own) for _, own in groupby(rows, itemgetter(0)))
    return [key for own in by_user for *_, key in own[-_MOST_REVIEWS:]]
