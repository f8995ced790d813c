"""Products for a user. The models are fitted now and then; the user's own reviews are read live."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from threading import Lock

import msgspec
import numpy as np
from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...models.papers.rcm.predictor import Rcm
from ...models.recommendation.blend import Blend
from ...models.recommendation.matrices import best_first
from ...models.recommendation.packing import unpack
from .. import reviews
from ..database.bulk import among
from ..database.engine import Database
from ..database.schema import stored_reviews
from ..filters import Filter
from ..queries import profiles, totals
from ..queries.selection import Selection
from ..reviews import Stored
from . import fitting
from .catalogue import Catalogue
from .reasons import Reasons

METHODS = ("blend", "rcm", "popular")
_USERS_AT_ONCE = 32
_MOST_REVIEWS = 1000
"""An id with more is a shared one, such as "guest", and its newest reviews stand for it."""
_TIE_BREAK = 1e-6
_EVERYTHING = Filter()


class Recommendation(Struct, frozen=True):
    product_id: str
    score: float
    """Orders one user's list; it means nothing across users or methods."""
    because: str


class Recommendations(Struct, frozen=True):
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
    """Keep one: it holds the fitted models, and swaps in newer ones. Threads may share it."""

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
        """Products that each user has not reviewed, of those that have a review which is `wanted`.

        None stands for everyone who has a review. A user who is unknown gets the popular list.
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
            excluded = [] if wanted == _EVERYTHING else _unselected(fit, selection)
            reasons = Reasons(everything)
            for some in in_lists(asked, _USERS_AT_ONCE):
                ids = some if users is None else [profiles.stored_id(db, u) or u for u in some]
                scores = dict(_scores(fit, _written_by(db, ids), method))
                known = dict(profiles.profiles(everything, ids))
                for user, user_id in zip(some, ids, strict=True):
                    own = scores[user_id].copy()
                    own[excluded] = -np.inf
                    chosen = best_first(own, top)
                    products = [fit.catalogue.product_ids[column] for column in chosen]
                    why = reasons(
                        {at: fit.catalogue.products[at] for at in products}, known[user_id]
                    )
                    figures = own[chosen].astype(float).round(3).tolist()
                    yield Recommendations(user, list(map(Recommendation, products, figures, why)))

    def _current(self) -> _Fit | None:
        """Only if there is no fit to go on with is one made here, and not by the agent."""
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


def _unselected(fit: _Fit, selection: Selection) -> list[int]:
    selected = {at for own in selection.each() for at in totals.reviews_by_product(own)}
    return [column for column, at in enumerate(fit.catalogue.product_ids) if at not in selected]


def _written_by(db: Connection, user_ids: list[str]) -> dict[str, list[Stored]]:
    """Each user's reviews, oldest first."""
    review = stored_reviews.c
    keys: dict[str, list[int]] = {user_id: [] for user_id in user_ids}
    theirs = select(review.user_id, review.key).where(among(db, review.user_id, user_ids))
    for user_id, key in db.execute(theirs.order_by(review.sorted_at, review.review_id)):
        keys[user_id].append(key)
    written: dict[str, list[Stored]] = {user_id: [] for user_id in user_ids}
    newest = (key for own in keys.values() for key in own[-_MOST_REVIEWS:])
    for stored in reviews.with_keys(db, newest):
        written[stored.review.user_id or ""].append(stored)
    return written


def _scores(
    fit: _Fit, written: dict[str, list[Stored]], method: str
) -> Iterator[tuple[str, np.ndarray]]:
    """Each user's score for every product: minus infinity if they have reviewed it."""
    popular = fit.blend.evidence.standing.for_newcomers()
    yield from ((user_id, popular) for user_id, own in written.items() if not own)
    if known := [user_id for user_id, own in written.items() if own]:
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
