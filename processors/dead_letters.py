"""Kafka records that could not be used, kept whole for a while so that they can be mended."""

from collections.abc import Iterable, Iterator

import msgspec
from sqlalchemy import Connection, delete, select

from . import outbox, times
from .database.bulk import among, upsert
from .database.schema import dead_letters
from .events import Rejected

_READ_AT_ONCE = 100
_letter = dead_letters.c


class DeadLetter(Rejected, kw_only=True):
    """A rejected Kafka record. Its `source` is a topic and a partition, as in `reviews/3`."""

    key: bytes | None = None
    time: int = 0
    """The record's timestamp, in milliseconds."""
    received_at: int = 0
    """Its place among its review's versions, which it keeps when it is replayed."""
    origin: str | None = None
    """The header that `send` gives a file's rows."""
    is_feedback: bool = False
    is_tombstone: bool = False
    user_column: str | None = None
    """The worker's --column user_id=NAME, without which erasure could not tell whose it is."""

    @property
    def id(self) -> str:
        """Its topic, partition and offset, as in `reviews/3/120`."""
        return f"{self.source}/{self.position}"

    @property
    def review_id(self) -> str:
        """The review that its key may name."""
        return (self.key or b"").decode(errors="replace")


_decode = msgspec.json.Decoder(DeadLetter).decode


def keep(db: Connection, letters: Iterable[DeadLetter]) -> None:
    """Store dead letters, and queue them for the dead-letter topic."""
    rows = {each.id: (each.id, times.now(), msgspec.json.encode(each)) for each in letters}
    upsert(db, dead_letters, list(rows.values()))
    _queue(db, rows)


def with_ids(db: Connection, ids: Iterable[str]) -> dict[str, DeadLetter]:
    """Load those of these dead letters that are stored, by id."""
    query = select(_letter.letter_id, _letter.letter).where(among(db, _letter.letter_id, ids))
    return {letter_id: _decode(stored) for letter_id, stored in db.execute(query)}


def all_letters(db: Connection) -> Iterator[DeadLetter]:
    """Yield every dead letter, in the order in which they were stored."""
    ids = list(db.scalars(select(_letter.letter_id).order_by(_letter.kept_at, _letter.letter_id)))
    for start in range(0, len(ids), _READ_AT_ONCE):
        some = ids[start : start + _READ_AT_ONCE]
        yield from map(with_ids(db, some).__getitem__, some)


def drop(db: Connection, ids: Iterable[str]) -> int:
    """Delete these dead letters, and return how many of them there were."""
    found = list(db.scalars(select(_letter.letter_id).where(among(db, _letter.letter_id, ids))))
    db.execute(delete(dead_letters).where(among(db, _letter.letter_id, found)))
    _queue(db, found)
    return len(found)


def kept_before(db: Connection, moment: int) -> list[str]:
    """List the ids of the dead letters that were stored before this time."""
    return list(db.scalars(select(_letter.letter_id).where(_letter.kept_at < moment)))


def _queue(db: Connection, ids: Iterable[str]) -> None:
    if entries := [outbox.Entry(outbox.Kind.DEAD_LETTER, letter_id) for letter_id in ids]:
        outbox.add(db, entries)
