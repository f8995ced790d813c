"""Who reviewed what: the input of every recommender, for a whole shop or for one user."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Bools, Floats, Ints
from .matrices import best_first, sparse

ANONYMOUS = -1
WORD_COLUMNS = 1 << 20
Ranking = tuple[Ints, Floats]
"""One user's best products as column numbers, the best first, and their scores."""


@dataclass(frozen=True)
class History:
    """Each array has a row for every review, oldest first. Users are numbered from zero."""

    users: int
    user: Ints
    day: Floats
    stars: Floats
    refined: Floats
    """NaN where there is no rating, as in `stars`."""
    product: csr_array
    """A one in the product's column, unless it is outside the catalogue."""
    region: csr_array
    words: csr_array
    """A one in each word's hashed column."""
    mentions: csr_array
    """How often each aspect is mentioned."""
    verdicts: csr_array
    """1 for an aspect that is praised, -1 for one complained of."""

    @property
    def products(self) -> int:
        return int(self.product.shape[1])

    def authors(self, weights: Floats | None = None) -> csr_array:
        """Return a matrix of users by reviews. Multiplying by it adds up each user's rows."""
        signed = np.flatnonzero(self.user != ANONYMOUS)
        values = np.ones(len(signed), np.float32) if weights is None else weights[signed]
        return sparse(values, self.user[signed], signed, (self.users, len(self.user)))

    def best_unreviewed(self, scores: Floats, top: int, allowed: Bools) -> list[Ranking]:
        """Rank each user's `top` products by these scores, leaving out those that they reviewed."""
        is_open = np.tile(allowed, (self.users, 1))
        is_open[(self.authors() @ self.product).nonzero()] = False
        return [
            (own := best_first(row, top), row[own]) for row in np.where(is_open, scores, -np.inf)
        ]

    def only(self, kept: Bools) -> Self:
        return self._rows(np.flatnonzero(kept))

    def oldest_first(self) -> Self:
        return self._rows(np.argsort(self.day, kind="stable"))

    def _rows(self, rows: Ints) -> Self:
        names = (field.name for field in fields(self) if field.name != "users")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def of_users(self, chosen: Ints) -> Self:
        """Keep only these users' reviews, with the users renumbered in the order given."""
        number = np.full(self.users + 1, ANONYMOUS)
        number[chosen] = np.arange(len(chosen))
        renumbered = replace(self, users=len(chosen), user=number[self.user])
        return renumbered.only(renumbered.user != ANONYMOUS)

    def places(self) -> tuple[Ints, Ints]:
        """Count, for each review, its author's earlier reviews and all its author's reviews."""
        order = np.argsort(self.user, kind="stable")
        ranked = self.user[order]
        first = np.searchsorted(ranked, self.user)
        before = np.argsort(order) - first
        size = np.searchsorted(ranked, self.user, "right") - first
        anonymous = self.user == ANONYMOUS
        return np.where(anonymous, 0, before), np.where(anonymous, 1, size)

    def latest(self, share: float) -> Bools:
        """Mark this share of each user's last reviews: at least one, but never their only one."""
        before, size = self.places()
        last: Bools = (before >= size - np.maximum(np.round(share * size), 1)) & (size > 1)
        return last
