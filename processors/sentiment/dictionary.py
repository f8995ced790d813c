"""Grow each shelf's emotion dictionary from the reviews that have arrived since the last pass."""

import msgspec

from ...models.sentiment.emotions import Cooccurrence
from ..events import Shelf
from ..queries.shelves import shelves
from ..reviews import newest
from ..store.interface import Collection, Store, key
from ..store.transaction import Transaction, transact

_FEWEST, _GROWTH = 200, 0.1
"""A pass waits for this many new reviews, and this share, so that it costs a busy stream little."""
_MOST = 5000
"""How many of the newest reviews one pass reads."""


def grow_all(store: Store) -> None:
    held = shelves(store)
    sizes = store.get(Collection.LEARNERS, [key("counted", *shelf) for shelf in held])
    for (shelf, reviews), counted in zip(held.items(), sizes, strict=True):
        if reviews - int(counted or 0) >= max(_FEWEST, _GROWTH * reviews):
            grow(store, shelf)


def grow(store: Store, shelf: Shelf) -> Cooccurrence:
    def work(transaction: Transaction) -> Cooccurrence:
        stored = transaction.get(Collection.LEARNERS, key("words", *shelf))
        seen = msgspec.json.decode(stored or b"{}", type=Cooccurrence)
        size = shelves(store).get(shelf, 0)
        arrived = size - int(transaction.get(Collection.LEARNERS, key("counted", *shelf)) or 0)
        if arrived > 0:
            batch = newest(store, key("shelf", *shelf), min(arrived, _MOST))
            seen.add(f"{each.text_of('title')}. {each.text_of('text')}" for each in batch)
            transaction.put(Collection.LEARNERS, key("words", *shelf), msgspec.json.encode(seen))
            transaction.put(Collection.LEARNERS, key("counted", *shelf), b"%d" % size)
        return seen

    return transact(store, work)


def forget(transaction: Transaction, shelf: Shelf) -> None:
    """The counts cannot tell whose words they hold, so they start again."""
    transaction.put(Collection.LEARNERS, key("words", *shelf), None)
    transaction.put(Collection.LEARNERS, key("counted", *shelf), None)
