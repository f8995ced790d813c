"""Remove a user from the store, for good."""

import time

import msgspec
from msgspec import Struct

from .. import reviews
from ..applying import Recorder
from ..events import Rejected, Revision, Shelf, TaggedReview, deletion_marker
from ..sentiment import learning
from ..store.interface import Collection, Store, key
from ..store.transaction import Transaction, transact
from . import fitting
from .markers import mark, possible_ids


class Erased(Struct):
    """What was found and removed."""

    reviews: int = 0
    dead_letters: int = 0


def erase(store: Store, record: Recorder, user_id: str) -> Erased:
    """The marker comes first, so that nothing more of theirs gets in. It is safe to repeat."""
    transact(store, lambda transaction: mark(transaction, user_id))
    erased = Erased(dead_letters=_drop_dead_letters(store, user_id))
    for batch in reviews.listed(store, key("user", user_id)):
        shelves = {review.shelf for review in batch}
        # Before, in case we are interrupted; and after, in case a learner read them meanwhile.
        _unlearn(store, shelves)
        record(list(map(_deletion, batch)), live=False)
        _unlearn(store, shelves)
        erased.reviews += len(batch)
    learning.learn(store)
    return erased


def _deletion(review: TaggedReview) -> TaggedReview:
    """Storing it takes the review out of every total and alert, and drops its corrections."""
    assert review.revision
    now = time.time_ns() // 1_000_000
    marker = deletion_marker(review)
    marker.updated_at, marker.revision = None, max(review.revision, Revision(now, now, 0))
    return marker


def _unlearn(store: Store, shelves: set[Shelf]) -> None:
    def work(transaction: Transaction) -> None:
        fitting.discard(transaction)
        for shelf in shelves:
            learning.start_again(transaction, shelf)

    transact(store, work)


def _drop_dead_letters(store: Store, user_id: str) -> int:
    theirs = [
        name
        for name, stored in store.documents(Collection.REJECTED)
        if user_id in possible_ids(msgspec.json.decode(stored, type=Rejected).original)
    ]

    def work(transaction: Transaction) -> None:
        for name in theirs:
            transaction.put(Collection.REJECTED, name, None)

    transact(store, work)
    return len(theirs)
