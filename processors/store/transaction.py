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

    def read(
        self, collection: Collection, keys: Iterable[str], *, claim: bool = True
    ) -> dict[str, bytes]:
        """Those of the documents that exist. With no `claim`, others may change them meanwhile."""
        expected = self.change.expected[collection] if claim else {}
        written = self.change.documents[collection]
        wanted = dict.fromkeys(keys)
        if unread := [key for key in wanted if key not in expected]:
            expected.update(zip(unread, self.store.get(collection, unread), strict=True))
        return {
            key: value for key in wanted if (value := written.get(key, expected[key])) is not None
        }

    def get(self, collection: Collection, key: str) -> bytes | None:
        return self.read(collection, [key]).get(key)

    def put(self, collection: Collection, key: str, value: bytes | None) -> None:
        self.change.documents[collection][key] = value


def transact(store: Store, work: Callable[[Transaction], T]) -> T:
    """Run `work` and commit it. It is run again if another writer got in first."""
    while True:
        transaction = Transaction(store)
        result = work(transaction)
        if transaction.change.is_empty or store.commit(transaction.change):
            return result
