"""Read, decide and write as one step, however many processes share the store."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .interface import Change, Collection, Store

T = TypeVar("T")


class Transaction:
    """Gathers a change. It sees its own writes, and commits only if what it read still holds."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.change = Change()

    def read(self, collection: Collection, keys: Iterable[str]) -> dict[str, bytes]:
        """Those of the documents that exist."""
        expected, written = self.change.expected, self.change.documents
        wanted = [(collection, key) for key in dict.fromkeys(keys)]
        if unread := [address for address in wanted if address not in expected]:
            stored = self.store.get(collection, [key for _, key in unread])
            expected.update(zip(unread, stored, strict=True))
        found = ((address[1], written.get(address, expected[address])) for address in wanted)
        return {key: value for key, value in found if value is not None}

    def get(self, collection: Collection, key: str) -> bytes | None:
        return self.read(collection, [key]).get(key)

    def put(self, collection: Collection, key: str, value: bytes | None) -> None:
        self.change.documents[collection, key] = value


def transact(store: Store, work: Callable[[Transaction], T]) -> T:
    """Run `work` and commit it. It is run again if another writer got in first."""
    while True:
        transaction = Transaction(store)
        result = work(transaction)
        change = transaction.change
        if not (change.documents or change.counts or change.entries) or store.commit(change):
            return result
