"""Give each file a fixed place in time, so that importing it again changes nothing."""

import time
from collections.abc import Sequence
from datetime import datetime

import msgspec

from .events import Review, Revision
from .store.interface import Collection, Store
from .store.transaction import Transaction, transact

_LATEST = "latest"


class Held(msgspec.Struct):
    """The little that an import needs of a stored review."""

    revision: Revision
    deleted: bool = False
    created_at: datetime | None = None


class LastImport(msgspec.Struct):
    """How a file's content was last imported."""

    fingerprint: str
    """Of the content and the options."""
    received: int
    first_ids: list[str]


_decode_held = msgspec.json.Decoder(Held).decode
_decode_import = msgspec.json.Decoder(LastImport | None).decode


def last_import(store: Store, content: str) -> LastImport | None:
    return _decode_import(store.get(Collection.IMPORTS, [content])[0] or b"null")


def first_imported(store: Store, content: str, fingerprint: str, first_ids: list[str]) -> int:
    """Since when the file has been read this way, in milliseconds.

    A new file, or a new way to read one, is later than all before it.
    """

    def work(transaction: Transaction) -> int:
        known = _decode_import(transaction.get(Collection.IMPORTS, content) or b"null")
        if known and known.fingerprint == fingerprint:
            return known.received
        latest = int(transaction.get(Collection.IMPORTS, _LATEST) or 0)
        now = max(time.time_ns() // 1_000_000, latest + 1)
        this = LastImport(fingerprint, now, first_ids)
        transaction.put(Collection.IMPORTS, content, msgspec.json.encode(this))
        transaction.put(Collection.IMPORTS, _LATEST, b"%d" % now)
        return now

    return transact(store, work)


def held(store: Store, reviews: Sequence[Review]) -> list[Held | None]:
    stored = store.get(Collection.REVIEWS, [review.review_id for review in reviews])
    return [_decode_held(value) if value else None for value in stored]
