"""Records that could not be used. The store keeps them, and `reviews.dead` mirrors it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import msgspec
from aiokafka import ConsumerRecord
from msgspec import Struct

from ...processors.events import Rejected
from ...processors.people.markers import names_erased_user
from ...processors.store.interface import Collection, Store
from ...processors.store.transaction import Transaction
from .broker import Outgoing

_LONGEST_REASON = 500


class DeadLetter(Rejected, kw_only=True):
    """Its `source` is a topic and a partition, as in `reviews/3`."""

    key: bytes | None = None
    time: int = 0

    @classmethod
    def of(cls, record: ConsumerRecord, reason: str) -> Self:
        return cls(
            source=f"{record.topic}/{record.partition}",
            position=record.offset,
            reason=reason[:_LONGEST_REASON].encode(errors="replace").decode(),
            original=record.value or b"",
            key=record.key,
            time=record.timestamp,
        )

    @property
    def id(self) -> str:
        """The same for a redelivery."""
        return f"{self.source}/{self.position}"

    @property
    def topic(self) -> str:
        return self.source.rpartition("/")[0]


class Listed(Struct, kw_only=True, omit_defaults=True):
    """A dead letter as a user reads and mends it."""

    id: str
    reason: str = ""
    original: str | None = None
    original_base64: bytes | None = None
    """In place of `original`, when that is not UTF-8."""

    @classmethod
    def of(cls, letter: DeadLetter) -> Self:
        try:
            return cls(id=letter.id, reason=letter.reason, original=letter.original.decode())
        except UnicodeDecodeError:
            return cls(id=letter.id, reason=letter.reason, original_base64=letter.original)

    def mending(self, letter: DeadLetter) -> DeadLetter:
        mended = self.original_base64 if self.original is None else self.original.encode()
        return letter if mended is None else msgspec.structs.replace(letter, original=mended)


_decode = msgspec.json.Decoder(DeadLetter).decode


def keep(transaction: Transaction, letters: Iterable[DeadLetter]) -> None:
    for letter in letters:
        if not names_erased_user(transaction.store, letter.original):
            transaction.put(Collection.REJECTED, letter.id, msgspec.json.encode(letter))


def forget(transaction: Transaction, ids: Sequence[str]) -> int:
    found = transaction.read(Collection.REJECTED, ids)
    for letter_id in found:
        transaction.put(Collection.REJECTED, letter_id, None)
    return len(found)


def dead_letters(store: Store) -> Iterator[DeadLetter]:
    """In the order of their arrival."""
    letters = (_decode(stored) for _, stored in store.documents(Collection.REJECTED))
    return iter(sorted(letters, key=lambda letter: (letter.time, letter.source, letter.position)))


def dead_record(letter_id: str, stored: bytes | None) -> Outgoing:
    """The value is the original, untouched, so that any tool can mend it and send it again."""
    if stored is None:
        return Outgoing(letter_id, None)
    letter = _decode(stored)
    headers = [("reason", letter.reason.encode()), ("key", letter.key or b"")]
    return Outgoing(letter_id, letter.original, headers=headers)
