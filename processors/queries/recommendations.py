"""Products for a user. The models are fitted now and then; the user's own reviews are read live."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from threading import Lock

import msgspec
import numpy as np
from msgspec import Struct

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...models.recommendation.blend import Blend
from ...models.recommendation.matrices import best_first
from ...models.recommendation.packing import unpack
from ...models.recommendation.rcm import Rcm
from ..events import Shelf, TaggedReview
from ..people import fitting
from ..people.catalogue import Catalogue
from ..people.reasons import Reasons
from ..store.interface import Collection, Store
from .profiles import Profiler, written_by

METHODS = ("blend", "rcm", "popular")
_USERS_AT_ONCE = 32
_TIE_BREAK = 1e-6


class Recommendation(Struct, frozen=True):
    product_id: str
    score: float
    """Orders one user's list; it means nothing across users or methods."""
    because: str


class Recommendations(Struct, frozen=True):
    user_id: str
    products: list[Recommendation]


@dataclass(frozen=True, slots=True)
class _Fit:
    id: str
    catalogue: Catalogue
    blend: Blend
    rcm: Rcm


class Recommender:
    """Keep one: it holds the fitted models, and swaps in newer ones. Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._reasons = Reasons(store)
        self._fit: _Fit | None = None
        self._loading = Lock()

    def recommend(self, user_id: str, top: int = 10, method: str = "blend") -> Recommendations:
        return next(self.recommend_to([user_id], top, method))

    def recommend_to(
        self, user_ids: Iterable[str], top: int = 10, method: str = "blend"
    ) -> Iterator[Recommendations]:
        """Never what they have reviewed. A user who is unknown gets the popular list."""
        if method not in METHODS:
            raise UserError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
        fit, profiler = self._current(), Profiler(self._store)
        for ids in in_lists(user_ids, _USERS_AT_ONCE):
            if fit is None:
                yield from (Recommendations(user_id, []) for user_id in ids)
                continue
            written = written_by(self._store, ids)
            scores = dict(_scores(fit, written, method))
            for user_id in ids:
                cares = profiler.priorities(written[user_id])
                yield Recommendations(user_id, self._best(fit, scores[user_id], top, cares))

    def _best(
        self, fit: _Fit, scores: np.ndarray, top: int, cares: dict[tuple[Shelf, str], float]
    ) -> list[Recommendation]:
        chosen = best_first(scores, top)
        ids = [fit.catalogue.product_ids[column] for column in chosen]
        reasons = self._reasons([(each, fit.catalogue.products[each]) for each in ids], cares)
        return list(
            map(Recommendation, ids, scores[chosen].astype(float).round(3).tolist(), reasons)
        )

    def _current(self) -> _Fit | None:
        """Only if there is no fit to go on with is one made here, and not by the agent."""
        with self._loading:
            stamp = fitting.stamp_in(self._store.get(Collection.RECOMMENDERS, [fitting.STAMP])[0])
            missing = stamp.format != fitting.FORMAT
            if self._fit and (missing or stamp.id == self._fit.id):
                return self._fit
            if missing:
                fitting.refit(self._store)
            self._fit = _load(self._store) or self._fit
            return self._fit


def _load(store: Store) -> _Fit | None:
    stamp, catalogue, blend, rcm = store.get(
        Collection.RECOMMENDERS, [fitting.STAMP, *fitting.PARTS]
    )
    if not (catalogue and blend and rcm):
        return None
    columns = msgspec.json.decode(catalogue, type=Catalogue)
    return _Fit(fitting.stamp_in(stamp).id, columns, unpack(Blend, blend), unpack(Rcm, rcm))


def _scores(
    fit: _Fit, written: dict[str, list[TaggedReview]], method: str
) -> Iterator[tuple[str, np.ndarray]]:
    """Each user's score for every product: minus infinity if they have reviewed it."""
    popular = fit.blend.evidence.standing.for_newcomers()
    yield from ((user_id, popular) for user_id, reviews in written.items() if not reviews)
    if known := [user_id for user_id, reviews in written.items() if reviews]:
        asking = fit.catalogue.history(chain.from_iterable(written.values()))
        if method == "blend":
            scores = fit.blend.scores(asking)
        elif method == "rcm":
            # Popularity orders what no like-minded user has rated.
            scores = fit.rcm.scores(asking) + popular * _TIE_BREAK
        else:
            scores = np.tile(popular, (len(known), 1))
        scores[(asking.authors() @ asking.product).nonzero()] = -np.inf
        yield from zip(known, scores, strict=True)
