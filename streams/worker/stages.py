"""The worker's stages, each of which stores the batches of one input topic.

A batch's results, its dead letters and the consumer's new position are one commit. So when
`process` raises, nothing has happened, and it may be called again.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from aiokafka import ConsumerRecord
from msgspec.structs import replace
from sqlalchemy import Connection

from ...models.errors import UnavailableError
from ...processors import dead_letters, positions, reviews, times
from ...processors.dead_letters import DeadLetter
from ...processors.decoding import BadRecord
from ...processors.feedback.correcting import correct, decode_feedback
from ...processors.ingest.admit import Status
from ...processors.ingest.erased import erased_among
from ...processors.ingest.extract import extract_to_store
from ...processors.ingest.languages import settle_languages
from ...processors.ingest.store import Ingested, ingest
from ...processors.positions import Position
from .. import metrics
from ..files.authors import authors_of_letter
from ..kafka.broker import Broker, Records, header
from ..kafka.input_topic import ORIGIN_HEADER, InputDecoder
from ..kafka.topics import Topic
from ..runtime.pipeline import Pipeline
from .poison_records import is_a_records_fault, poison_among, reason_for

_LONGEST_REASON = 500


Record = DeadLetter
"""An input record is held as the dead letter that it becomes if it cannot be used."""


class Result(NamedTuple):
    """The outcome of a batch: the refused records with their reasons, and what was stored."""

    refused: list[tuple[Record, str]]
    ingested: Ingested | None = None


class Stage:
    """The processing of one topic. A subclass says in `_prepare` what is done with a batch."""

    name: str
    topic: Topic
    _user_column: str | None = None

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        metrics.RECORDS.labels(self.name)
        metrics.DEAD_LETTERS.labels(self.name)
        self.positions: dict[int, Position] = {}
        """This maps each partition to the stored position that its next records follow."""

    def process(self, records: Records) -> None:
        """Store a batch of Kafka's records, and advance the stored offsets in the same commit."""
        moved: dict[int, Position] = {}
        batch = [self._received(record, moved) for record in records]
        self.store(batch, lambda db: positions.advance(db, records[0].topic, self.positions, moved))
        self.positions.update(moved)
        metrics.RECORDS.labels(self.name).inc(len(records))

    def store(self, batch: Sequence[Record], also: Callable[[Connection], object]) -> None:
        """Commit the batch, together with whatever `also` writes first.

        If the batch fails, the records at fault become dead letters and the rest are stored.
        """
        try:
            return self._commit(batch, [], also)
        except Exception as error:
            if not is_a_records_fault(error):
                raise
        poison = poison_among(self._pipeline.database, self._prepare, batch)
        unusable = {id(record) for record, _ in poison}
        return self._commit([each for each in batch if id(each) not in unusable], poison, also)

    def _prepare(self, batch: Sequence[Record]) -> Callable[[Connection], Result]:
        """Do a batch's slow work outside a transaction, and return the function that writes it."""
        raise NotImplementedError

    def _commit(
        self,
        batch: Sequence[Record],
        poison: list[tuple[Record, str]],
        also: Callable[[Connection], object],
    ) -> None:
        write = self._prepare(batch)
        with self._pipeline.database.write() as db:
            also(db)
            refused, ingested = write(db)
            _store_dead_letters(db, poison + refused, self._user_column)
        metrics.DEAD_LETTERS.labels(self.name).inc(len(poison + refused))
        if ingested:
            metrics.count(ingested, (record.received_at for record in batch))

    def _received(self, record: ConsumerRecord, moved: dict[int, Position]) -> Record:
        """Convert a Kafka record, and note in `moved` the position after it.

        Its time of arrival is never earlier than the last record's, so offsets order a partition.
        """
        before = moved.get(record.partition) or self.positions.get(record.partition, Position())
        now = times.now()
        stamped = min(record.timestamp * 1000, now) if record.timestamp > 0 else now
        moved[record.partition] = Position(record.offset + 1, max(stamped, before.received_at))
        origin = header(record, ORIGIN_HEADER)
        return DeadLetter(
            source=f"{record.topic}/{record.partition}",
            position=record.offset,
            reason="",
            original=record.value or b"",
            key=record.key,
            time=record.timestamp,
            received_at=moved[record.partition].received_at,
            origin=origin.decode(errors="replace") if origin else None,
            is_feedback=self.topic is Topic.FEEDBACK,
            is_tombstone=record.value is None,
        )


class ReviewStage(Stage):
    """The stage that decodes and tags the input topic's reviews, and hands them to `ingest`."""

    name, topic = "tag", Topic.REVIEWS

    def __init__(self, pipeline: Pipeline, decoder: InputDecoder) -> None:
        super().__init__(pipeline)
        self._decoder, self._user_column = decoder, decoder.user_column
        self.history_seen = time.monotonic()

    def _prepare(self, batch: Sequence[Record]) -> Callable[[Connection], Result]:
        readable, submissions, unreadable = [], [], []
        for record in batch:
            try:
                record = self._decoder.as_json(record)
                submissions.append(self._decoder.submission_in(record))
                readable.append(record)
            except Exception as error:
                if not is_a_records_fault(error):
                    raise
                unreadable.append((record, reason_for(error)))
        if any(each.from_file for each in submissions):
            self.history_seen = time.monotonic()
        with self._pipeline.database.read() as db:
            settle_languages(db, (each.review for each in submissions))
        extracted = extract_to_store(self._pipeline.taggers, [each.review for each in submissions])

        def write(db: Connection) -> Result:
            ingested = ingest(db, submissions, extracted)
            decided = zip(readable, ingested.admissions, strict=True)
            rejected = [
                (record, a.reason or "") for record, a in decided if a.status is Status.REJECTED
            ]
            return Result(unreadable + rejected, ingested)

        return write


class FeedbackStage(Stage):
    """The stage that applies corrections to their reviews. The retrainer learns from them."""

    name, topic = "feedback", Topic.FEEDBACK

    def process_when_ready(self, records: Records, broker: Broker, stop: threading.Event) -> None:
        """Process corrections, first waiting for the queued reviews if one's review is missing.

        A correction can overtake its review, which is on another topic.
        """
        ids = set()
        for record in records:
            with suppress(BadRecord):
                ids.add(decode_feedback(record.value or b"").review_id)
        with self._pipeline.database.read() as db:
            are_stored = len(reviews.with_ids(db, ids)) == len(ids)
        if not are_stored:
            ends = broker.ends(Topic.REVIEWS)
            while any(broker.lags(Topic.REVIEWS, ends).values()):
                if stop.wait(0.25):
                    raise UnavailableError("The reviews that a correction may be for are queued.")
        self.process(records)

    def _prepare(self, batch: Sequence[Record]) -> Callable[[Connection], Result]:
        taggers, given = self._pipeline.taggers, [record.original for record in batch]
        return lambda db: Result([(batch[at], why) for at, why in correct(db, taggers, given)])


def _store_dead_letters(
    db: Connection, refused: Sequence[tuple[Record, str]], user_column: str | None
) -> None:
    """Store refused records as dead letters, except those of erased users."""
    letters = []
    for record, reason in refused:
        letter = replace(record, user_column=user_column or record.user_column)
        if not erased_among(db, authors_of_letter(letter)):
            printable = reason[:_LONGEST_REASON].encode(errors="replace").decode()
            letters.append(replace(letter, reason=printable))
    dead_letters.keep(db, letters)
