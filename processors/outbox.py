"""Queue what Kafka and Redis must be told, in the transaction that makes the change.

An entry names what changed, and its value is read when it is sent. So the newest value is always
sent last, and the outbox holds none of a review's words.
"""

from collections.abc import Iterable
from enum import StrEnum
from secrets import token_hex
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, Text, cast, delete, func, literal, select, update

from . import times
from .database import schema
from .database.bulk import insert, upsert
from .database.schema import destinations, outbox, stored_reviews

_LEASE = 10 * times.SECOND
_MOST_SEARCHED = 10_000
_COLUMNS = ("destination", "kind", "subject", "origin")


class Destination(StrEnum):
    """A system that the outbox is sent to."""

    KAFKA = "kafka"
    REDIS = "redis"


class Kind(StrEnum):
    """The kind of thing that an entry says has changed."""

    REVIEW = "review"
    PROFILE = "profile"
    PRODUCT = "product"
    CORPUS = "corpus"
    LEXICON = "lexicon"
    """Its subject is a corpus's key and a version, with a slash between."""
    ALERT = "alert"
    DEAD_LETTER = "dead letter"


class Entry(NamedTuple):
    """An entry in the outbox: the kind of thing that has changed, and its id."""

    kind: str
    subject: str
    origin: str | None = None
    """How a review arrived: "live" or "history". A change to its tags alone has none."""


class Lease(NamedTuple):
    """The oldest entries for a destination, which one relay has to itself for a while."""

    destination: Destination
    relay: str
    last_key: int
    entries: list[Entry]


_WANTED = {
    Destination.KAFKA: {Kind.REVIEW, Kind.PROFILE, Kind.LEXICON, Kind.ALERT, Kind.DEAD_LETTER},
    Destination.REDIS: {Kind.PROFILE, Kind.PRODUCT, Kind.CORPUS},
}
_lexicon = schema.lexicons.c
_EVERYTHING: dict[Kind, Select[Any]] = {
    Kind.CORPUS: select(cast(schema.corpora.c.key, Text)),
    Kind.LEXICON: select(cast(_lexicon.corpus_key, Text) + "/" + cast(_lexicon.version, Text)),
    Kind.REVIEW: select(stored_reviews.c.review_id),
    Kind.PROFILE: select(stored_reviews.c.user_id).distinct(),
    Kind.PRODUCT: select(stored_reviews.c.product_id).distinct(),
    Kind.ALERT: select(schema.alerts.c.alert_id),
    Kind.DEAD_LETTER: select(schema.dead_letters.c.letter_id),
}
_ATTACHED = select(destinations.c.name)


def attached(db: Connection) -> list[Destination]:
    """List the destinations that changes are being queued for."""
    return list(map(Destination, db.scalars(_ATTACHED)))


def attach(db: Connection, destination: Destination) -> None:
    """Queue everything for a destination now, and every change from now on, whoever makes it."""
    if destination not in attached(db):
        upsert(db, destinations, [(destination.value, None, 0)])
    for kind, subjects in _EVERYTHING.items():
        _add_selected(db, destination, kind, subjects)


def add(db: Connection, entries: Iterable[Entry]) -> None:
    """Queue entries for each destination that wants them.

    They are read only if there is a destination, so a generator costs nothing otherwise.
    """
    if names := attached(db):
        distinct = dict.fromkeys(entries)
        rows = [(name.value, *n) for name in names for n in distinct if n.kind in _WANTED[name]]
        insert(db, outbox, rows, _COLUMNS)


def add_selected(db: Connection, kind: Kind, subjects: Select[Any]) -> None:
    """Queue an entry of this kind for each id that a query of one column returns."""
    for destination in attached(db):
        _add_selected(db, destination, kind, subjects)


def waiting(db: Connection, destination: Destination | None = None) -> int:
    """Estimate how many entries are yet to be sent. An answer of zero is exact."""
    total = 0
    for name in [destination] if destination else Destination:
        first, last = (_end(db, name, end) for end in (func.min, func.max))
        total += last - first + 1 if first else 0
    return total


def may_hold(db: Connection, destination: Destination, subject: str) -> bool:
    """Return whether an entry about this subject may be waiting. A long queue is not searched."""
    if waiting(db, destination) > _MOST_SEARCHED:
        return True
    own = outbox.c.destination == destination, outbox.c.subject == subject
    return db.scalar(select(outbox.c.key).where(*own).limit(1)) is not None


def last_key(db: Connection, destination: Destination) -> int:
    """Return the key of a destination's newest entry, or zero if it has none."""
    return _end(db, destination, func.max)


def first_key(db: Connection, destination: Destination) -> int:
    """Return the key of a destination's oldest entry, or zero if it has none."""
    return _end(db, destination, func.min)


def lease(db: Connection, destination: Destination, limit: int) -> Lease | None:
    """Reserve a destination's oldest entries, or return None if another relay is sending.

    Two relays at once could send an older value after a newer one.
    """
    relay, now = token_hex(8), times.now()
    free = update(destinations).where(
        destinations.c.name == destination, destinations.c.leased_until < now
    )
    if not db.execute(free.values(relay=relay, leased_until=now + _LEASE)).rowcount:
        return None
    oldest = select(outbox.c.key, outbox.c.kind, outbox.c.subject, outbox.c.origin)
    oldest = oldest.where(outbox.c.destination == destination).order_by(outbox.c.key)
    rows = db.execute(oldest.limit(limit)).all()
    entries = list(dict.fromkeys(Entry(*row[1:]) for row in rows))
    return Lease(destination, relay, rows[-1].key if rows else 0, entries)


def settle(db: Connection, held: Lease, *, sent: bool) -> None:
    """End a lease, and delete its entries if they were sent."""
    name = held.destination
    ours = update(destinations).where(
        destinations.c.name == name, destinations.c.relay == held.relay
    )
    if not db.execute(ours.values(relay=None, leased_until=0)).rowcount:
        # We outlived the lease, so our values may have landed after newer ones.
        insert(db, outbox, [(name.value, *entry[:2], None) for entry in held.entries], _COLUMNS)
    elif sent:
        done = outbox.c.destination == name, outbox.c.key <= held.last_key
        db.execute(delete(outbox).where(*done))


def _end(db: Connection, destination: Destination, end: Any) -> int:
    return db.scalar(select(end(outbox.c.key)).where(outbox.c.destination == destination)) or 0


def _add_selected(db: Connection, name: Destination, kind: Kind, subjects: Select[Any]) -> None:
    if kind in _WANTED[name]:
        [subject] = subjects.subquery().c
        rows = select(literal(name.value), literal(kind.value), subject).where(subject.is_not(None))
        db.execute(outbox.insert().from_select(_COLUMNS[:3], rows))
