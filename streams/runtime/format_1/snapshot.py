"""Gather a format 1 cluster's state into the tables that a state folder had.

Redis held the state. The compacted topics held a copy of all of it but the detectors, and
`reviews.tagged` also held the reviews that no worker had yet applied to Redis.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import unquote

import msgspec
from aiokafka import ConsumerRecord, TopicPartition

from ....models.errors import UserError
from ....processors.dead_letters import DeadLetter
from ...kafka.broker import Broker, Topic, header
from ...kafka.input_topic import ORIGIN_HEADER
from .documents import (
    SEPARATOR,
    TABLES,
    TIME_DIGITS,
    UNTESTED,
    UNTESTED_LIVE,
    Documents,
    OldReview,
    version_in,
)
from .topics import FORMAT_HEADER, STATE_TOPIC

_PARTS_HEADER = "aspectstream-parts"
_MOST_PARTITIONS = 10_000
"""A live review's position was its offset times this, plus its partition."""
_SCAN_SIZE = 500
_decode = msgspec.json.Decoder(OldReview).decode


class Snapshot(Documents):
    """A temporary copy of a format 1 cluster's state, in the tables of a format 1 folder."""

    def copy_redis(self, redis: Any, root: str) -> dict[int, int]:
        """Copy Redis's state, and return how far each partition of `reviews.tagged` was applied."""
        for name, key in _keys(redis, f"{root}documents:"):
            for field, value in redis.hscan_iter(key, count=_SCAN_SIZE):
                self._put(name, field.decode(), value)
        for name, key in _keys(redis, f"{root}counter:", "judged"):
            rows = [(name, field.decode(), int(n)) for field, n in redis.hgetall(key).items()]
            self.connection.executemany("INSERT OR REPLACE INTO counts VALUES (?, ?, ?)", rows)
        for entry, _ in redis.zscan_iter(f"{root}index:{UNTESTED}", count=_SCAN_SIZE):
            self._list(UNTESTED, entry.decode()[TIME_DIGITS:])
        return {int(at): int(offset) for at, offset in redis.hgetall(f"{root}positions").items()}

    def copy_erasures(self, broker: Broker) -> None:
        """Copy the erasures from the state topic.

        A Redis that failed over may be sealed as whole, and yet lack its last erasures.
        """
        for record in _records(broker.read(STATE_TOPIC)):
            if header(record, FORMAT_HEADER) and record.key.startswith(b"erased/"):
                self._put("erased", record.key.decode().removeprefix("erased/"), b"{}")

    def copy_topics(self, broker: Broker) -> None:
        """Copy the state from the compacted topics, for when Redis has lost it.

        A record's key is a path. A large value is in parts, which its record lists in a header.
        """
        for topic in (Topic.LEXICONS, Topic.ALERTS, STATE_TOPIC):
            for record in _records(broker.read(topic)):
                if header(record, FORMAT_HEADER):
                    self._put("records", record.key.decode(), record.value)
                    self._put("parts", record.key.decode(), header(record, _PARTS_HEADER))
            # The keys of parts are the only ones with a number sign.
            for key, value in (row for row in self.all("records") if "#" not in row[0]):
                parts = [
                    self.get("records", at)
                    for at in (self.get("parts", key) or b"").decode().split()
                ]
                if None in parts:
                    raise UserError(f"A part of {key} is missing from {broker.name(topic)}.")
                path = [unquote(part) for part in key.split("/")]
                collection = path.pop(0) if topic == STATE_TOPIC else str(topic)
                self._put(collection, SEPARATOR.join(path), b"".join(filter(None, parts)) or value)
            self.connection.execute(
                "DELETE FROM documents WHERE collection IN ('records', 'parts')"
            )

    def apply_log(self, broker: Broker, applied: dict[int, int] | None) -> None:
        """Apply `reviews.tagged` from these offsets, or from its start if Redis is lost."""
        name = broker.name(Topic.TAGGED)
        starts = {TopicPartition(name, at): offset for at, offset in (applied or {}).items()}
        for record in _records(broker.read(Topic.TAGGED, starts)):
            try:
                if record.value is not None:
                    is_live = applied is not None and header(record, ORIGIN_HEADER) == b"live"
                    self._apply(_decode(record.value), is_live)
            except (msgspec.DecodeError, UnicodeError) as error:
                letter = DeadLetter(
                    source=f"{name}/{record.partition}",
                    position=record.offset,
                    reason=f"This is not a tagged review: {error}",
                    original=record.value,
                    key=record.key,
                    time=record.timestamp,
                )
                if applied is not None:
                    self._put("rejected", letter.id, msgspec.json.encode(letter))

    def restore_offsets(self) -> None:
        """Make positions plain offsets, so that a queued edit outranks the rest of its batch."""
        imported = (value for key, value in self.all("imports") if key != "latest")
        files = {msgspec.json.decode(value)["received"] for value in imported}
        for review_id, value in self.all("reviews"):
            review = _decode(value)
            if review.revision.received not in files:
                offset = review.revision.position // _MOST_PARTITIONS
                review.revision = review.revision._replace(position=offset)
                self.connection.execute(
                    "UPDATE documents SET value = ? WHERE collection = 'reviews' AND key = ?",
                    (msgspec.json.encode(review), review_id),
                )

    def _apply(self, review: OldReview, is_live: bool) -> None:
        """Keep the version that format 1 would have kept."""
        stored = self.get("reviews", review.review_id)
        found = _decode(stored) if stored else None
        if found:
            review = _deletion_of(found, by=review) or _deletion_of(review, by=found) or review
            loser, winner = (found, review) if _rank(review) > _rank(found) else (review, found)
            if winner.deleted and not loser.deleted:
                self._put("deleted", review.review_id, msgspec.json.encode(loser))
            if winner is found:
                return
        self._put("reviews", review.review_id, msgspec.json.encode(review))
        was_tested = found and (found.deleted or _is_tested_alike(found, review))
        if review.created_at and review.lexicon and not was_tested:
            self._list(UNTESTED_LIVE if is_live and not found else UNTESTED, review.review_id)

    def _put(self, collection: str, key: str, value: bytes | None) -> None:
        if value is None:
            query = "DELETE FROM documents WHERE collection = ? AND key = ?"
            self.connection.execute(query, (collection, key))
        else:
            query = "INSERT OR REPLACE INTO documents VALUES (?, ?, ?)"
            self.connection.execute(query, (collection, key, value))

    def _list(self, index: str, review_id: str) -> None:
        entry = "0" * TIME_DIGITS + review_id
        self.connection.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", (index, entry))


@contextmanager
def empty_snapshot() -> Iterator[Snapshot]:
    """Open an empty snapshot in an unnamed temporary file, which even a killed process removes."""
    with closing(sqlite3.connect("")) as connection:
        try:
            for table, columns in TABLES.items():
                connection.execute(f"CREATE TABLE {table} {columns}")
            yield Snapshot(connection)
        except sqlite3.OperationalError as error:
            raise UserError(
                f"Could not hold the cluster's state in a temporary file: {error}. "
                "Set TMPDIR to a folder with room for it."
            ) from error


def _keys(redis: Any, stem: str, start: str = "") -> Iterator[tuple[str, bytes]]:
    """Yield each Redis key that begins with `stem + start`, both without the stem and whole."""
    for key in redis.scan_iter(f"{stem}{start}*", 1000):
        yield key.decode().removeprefix(stem), key


def _records(batches: Iterable[list[ConsumerRecord]]) -> Iterator[ConsumerRecord]:
    return (record for batch in batches for record in batch)


def _rank(review: OldReview) -> tuple[int, ...]:
    versions = map(version_in, (review.lexicon, review.model, review.sentiment))
    return *review.revision, review.deleted, review.corrections, *versions


def _deletion_of(version: OldReview, *, by: OldReview) -> OldReview | None:
    """Return the undated deletion `by` with the date of `version`, if it should outrank that.

    In format 1, such a deletion took on the date of whatever had arrived before it.
    """
    is_undated_deletion = by.deleted and not by.updated_at
    arrived_later = by.revision[1:] >= version.revision[1:]
    if is_undated_deletion and arrived_later and version.revision.updated > by.revision.updated:
        revision = by.revision._replace(updated=version.revision.updated)
        return msgspec.structs.replace(by, revision=revision)
    return None


def _is_tested_alike(found: OldReview, review: OldReview) -> bool:
    places = [(each.category, each.language, each.product_id) for each in (found, review)]
    return bool(found.lexicon and found.created_at) and places[0] == places[1]
