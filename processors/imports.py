"""Give each file a fixed place in time, so that importing it again changes nothing."""

import time
from collections.abc import Sequence

import msgspec

from .events import Review, Revision
from .store.interface import Collection, Store
from .store.transaction import Transaction, transact

_LATEST = "latest"


class Held(msgspec.Struct):
    """The little that an import needs of a stored review."""

    revision: Revision
    deleted: bool = False


_decode_held = msgspec.json.Decoder(Held).decode


def first_imported(store: Store, fingerprint: str) -> int:
    """When this file was first seen, in milliseconds. A new file is later than all before it."""

    def work(transaction: Transaction) -> int:
        if known := transaction.get(Collection.IMPORTS, fingerprint):
            return int(known)
        latest = int(transaction.get(Collection.IMPORTS, _LATEST) or 0)
        now = max(time.time_ns() // 1_000_000, latest + 1)
        for name in (fingerprint, _LATEST):
            transaction.put(Collection.IMPORTS, name, b"%d" % now)
        return now

    return transact(store, work)


def held(store: Store, reviews: Sequence[Review]) -> list[Held | None]:
    stored = store.get(Collection.REVIEWS, [review.review_id for review in reviews])
    return [_decode_held(value) if value else None for value in stored]
