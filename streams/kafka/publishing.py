"""Publish the outbox's changes to the output topics, and follow the topic of tagged reviews."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.parse import quote

import msgspec
from sqlalchemy import Connection, select

from ...models.errors import UserError
from ...processors import corpora, dead_letters, lexicons, outbox, reviews
from ...processors.alerts.records import with_ids
from ...processors.database import properties
from ...processors.database.bulk import among
from ...processors.database.engine import Database
from ...processors.database.schema import deletions
from ...processors.events import TaggedReview, deletion_event
from ...processors.outbox import Destination, Entry, Kind
from ...processors.queries.profiles import profiles
from ...processors.queries.selection import Selection
from ..settings import Settings
from .broker import OWNER_HEADER, Broker, Outgoing, header, partition_of
from .input_topic import ORIGIN_HEADER
from .topics import OUTPUTS, Topic

log = logging.getLogger(__name__)
_CLAIMS = "topics"
"""This database property maps each cluster and topic to its partitions when we claimed it."""
_RESUME_SECONDS = 5
_TRUNCATED = ("aspectstream-truncated", b"true")
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(TaggedReview).decode


class Publisher:
    """The outbox's sink for Kafka, which writes the output topics."""

    destination = Destination.KAFKA

    def __init__(self, database: Database, settings: Settings) -> None:
        self.broker = Broker(settings)
        self._database = database
        self._first_partitions: dict[Topic, int] = {}

    def attach(self) -> None:
        """Create or claim the output topics, and queue everything stored for any that are new."""
        if self._first_partitions:
            return
        names = self._claim_names()
        with self._database.read() as db:
            claims, owner = properties.get(db, _CLAIMS, {}), properties.get(db, "id")
            is_known = self.destination in outbox.attached(db) and claims.keys() >= {
                *names.values()
            }
        if is_known:
            self.broker.check_owner(Topic.TAGGED, owner)
        created = self.broker.create(OUTPUTS) if is_known else self.broker.claim(OUTPUTS, owner)
        if created or not is_known:
            sizes = {topic: self.broker.partitions(topic) for topic in OUTPUTS}
            with self._database.write() as db:
                # Of two workers that start together, only one need fill the topics.
                if is_known or properties.get(db, _CLAIMS, {}) == claims:
                    self.adopt(db, {at: sizes[at] for at in (created if is_known else OUTPUTS)})
                claims = properties.get(db, _CLAIMS)
        self._first_partitions = {topic: claims.get(name, 0) for topic, name in names.items()}

    def adopt(self, db: Connection, partitions: dict[Topic, int]) -> None:
        """Record that these topics are ours, and queue everything stored for sending to them."""
        names = self._claim_names()
        claimed = {names[topic]: count for topic, count in partitions.items()}
        properties.put(db, _CLAIMS, properties.get(db, _CLAIMS, {}) | claimed)
        outbox.attach(db, self.destination)

    def send(self, entries: Sequence[Entry]) -> None:
        """Write the current state of everything that has changed to its output topic."""
        with self._database.read() as db:
            owner = OWNER_HEADER, properties.get(db, "id").encode()
            records = _records(db, entries)
        for topic, own in records.items():
            own = self._with_tombstones(topic, own)
            own = [each._replace(headers=[*each.headers, owner]) for each in own]
            try:
                too_large = self.broker.send(topic, own)
            except UserError:
                self._first_partitions = {}  # The topic may have been deleted.
                raise
            name = self.broker.name(topic)
            for record in too_large:
                about = "A profile" if topic is Topic.PROFILES else record.key
                log.warning("%s is too large for %s, so it is truncated.", about, name)
            self.broker.send(topic, [_truncated(topic, record) for record in too_large])

    def close(self) -> None:
        """Disconnect from Kafka."""
        self.broker.close()

    def _claim_names(self) -> dict[Topic, str]:
        cluster = self.broker.cluster_id()
        return {topic: f"{cluster}/{self.broker.name(topic)}" for topic in OUTPUTS}

    def _with_tombstones(self, topic: Topic, records: list[Outgoing]) -> list[Outgoing]:
        """Add tombstones in every other partition for each removed key, if the topic has grown.

        On a topic that has gained partitions, a key's earlier records may be in any of them.
        """
        gone = [str(each.key) for each in records if _is_removal(topic, each)]
        count = self.broker.partitions(topic) if gone else 0
        if count == self._first_partitions.get(topic):
            return records
        others = (
            Outgoing(key, None, partition=number)
            for key in gone
            for number in range(count)
            if number != partition_of(key.encode(), count)
        )
        return [*others, *records]


def follow_arrivals(broker: Broker, listener: Callable[[list[TaggedReview]], None]) -> None:
    """From now on, tell the listener of every process's new reviews, edits and deletions."""

    def follow() -> None:
        while True:
            try:
                for records in broker.tail(Topic.TAGGED, broker.ends(Topic.TAGGED)):
                    if arrivals := [each for each in records if header(each, ORIGIN_HEADER)]:
                        with suppress(msgspec.DecodeError):
                            listener([_decode(each.value or b"") for each in arrivals])
            except UserError as error:
                log.warning("%s The live feed will resume.", error)
                time.sleep(_RESUME_SECONDS)

    threading.Thread(target=follow, name="following", daemon=True).start()


def _records(db: Connection, entries: Sequence[Entry]) -> dict[Topic, list[Outgoing]]:
    """Build each topic's records, ordered so that a review follows the lexicon that tagged it."""
    subjects = {kind: [entry.subject for entry in entries if entry.kind == kind] for kind in Kind}
    users = profiles(Selection.of(db), subjects[Kind.PROFILE])
    raised = {at: _encode(each) for at, each in with_ids(db, subjects[Kind.ALERT]).items()}
    return {
        Topic.LEXICONS: [_lexicon(db, subject) for subject in subjects[Kind.LEXICON]],
        Topic.TAGGED: _reviews(db, [entry for entry in entries if entry.kind == Kind.REVIEW]),
        Topic.DEAD: _dead_letters(db, subjects[Kind.DEAD_LETTER]),
        Topic.PROFILES: [Outgoing(at, _encode(each) if each else None) for at, each in users],
        Topic.ALERTS: [Outgoing(each, raised.get(each)) for each in subjects[Kind.ALERT]],
    }


def _lexicon(db: Connection, subject: str) -> Outgoing:
    corpus_key, number = map(int, subject.split("/"))
    corpus = corpora.get(db, corpus_key)
    key = "/".join(quote(str(part), safe="") for part in (corpus.category, corpus.language, number))
    return Outgoing(key, lexicons.version(db, corpus, number).to_json())


def _reviews(db: Connection, entries: list[Entry]) -> list[Outgoing]:
    origins: dict[str, str | None] = {}
    for _, review_id, origin in entries:
        origins[review_id] = origin or origins.get(review_id)
    current = {at: stored.review for at, stored in reviews.with_ids(db, origins).items()}
    marker = deletions.c
    gone = select(marker.review_id, marker.category, marker.language)
    for row in db.execute(gone.where(among(db, marker.review_id, origins.keys() - current.keys()))):
        current[row.review_id] = deletion_event(*row)
    return [
        Outgoing(at, _encode(current[at]), [(ORIGIN_HEADER, origin.encode())] if origin else [])
        for at, origin in origins.items()
    ]


def _dead_letters(db: Connection, ids: list[str]) -> list[Outgoing]:
    """Build dead letters' records. The value is the original, so any tool can fix and resend it."""
    kept = dead_letters.with_ids(db, ids)
    return [
        Outgoing(at, each.original, [("reason", each.reason.encode()), ("key", each.key or b"")])
        if (each := kept.get(at))
        else Outgoing(at, None)
        for at in ids
    ]


def _is_removal(topic: Topic, record: Outgoing) -> bool:
    if record.value is None:
        return True
    return (
        topic is Topic.TAGGED
        and b'"deleted":true' in record.value
        and _decode(record.value).deleted
    )


def _truncated(topic: Topic, record: Outgoing) -> Outgoing:
    """Make a short stand-in for a record that is too large. The database keeps the whole."""
    value = b""
    if topic is Topic.TAGGED:
        whole = _decode(record.value or b"")
        value = _encode(
            msgspec.structs.replace(whole, title=None, text=None, spans=None, mentions=[])
        )
    headers = [each for each in record.headers if each[0] != "key"]
    return record._replace(value=value, headers=[*headers, _TRUNCATED])
