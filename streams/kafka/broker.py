"""A blocking interface to Kafka, whose clients run on an event loop in their own thread."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from ...models.errors import UnavailableError, UserError
from ..settings import Settings
from .client import EARLIEST, LATEST, RETRY_SECONDS, Client, Offsets
from .connection import client_options
from .consumer import Consumer, group_consumer
from .errors import FAILURES, ForeignTopicError, translate
from .producer import Delivery, Outgoing, partition_of
from .topics import Topic, create_topics

__all__ = [
    "OWNER_HEADER",
    "Broker",
    "ForeignTopicError",
    "Offsets",
    "Outgoing",
    "Records",
    "Topic",
    "header",
    "partition_of",
]

T = TypeVar("T")
Records = Sequence[ConsumerRecord]
Batches = Generator[list[ConsumerRecord], None, None]
OWNER_HEADER = "aspectstream-database"
"""This header holds the id of the database that a record was written for. `claim` reads it."""
_REVIEW_FIELDS = {"review_id", "text", "title", "rating", "deleted"}
_FORMAT_1_KEY = re.compile(rb".+@-?\d+(\.-?\d+){3,}", re.DOTALL)
"""The earlier release keyed a tagged review by its id and its version."""
_SAMPLE_RECORDS = 20
_READ_RECORDS = 1000
_PARTITION_CHECK_SECONDS = 2


def header(record: ConsumerRecord, name: str) -> bytes | None:
    """Return the value of a record's header, or None if it has no such header."""
    return next((value for found, value in record.headers if found == name), None)


class Broker:
    """A connection to a Kafka cluster that opens on first use. Threads may share it.

    A method raises `UnavailableError` if a retry may work, and otherwise `UserError`. Those that
    read take a `Topic` or any other name to follow the prefix, and find a missing topic empty.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.options = client_options(settings)
        if len(set(map(self.name, Topic))) < len(Topic):
            raise UserError(
                f"--topic {settings.topic} is the name of another of our topics. "
                "Choose another --topic or --prefix."
            )
        self._client = Client(self.options)
        self._readers: set[Consumer] = set()
        self._closed = False
        self._closing = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="kafka", daemon=True)
        self._thread.start()

    def name(self, topic: str) -> str:
        """Return a topic's full name, after applying --prefix or --topic."""
        if topic == Topic.REVIEWS and self.settings.topic:
            return self.settings.topic
        return self.settings.prefix + topic

    def group(self, topic: str) -> str:
        """Return the name of the consumer group in which workers read a topic."""
        if not (group := self.settings.group):
            return f"aspectstream.{self.name(topic)}"
        return group if topic == Topic.REVIEWS else f"{group}.{topic}"

    def exists(self, topic: str) -> bool:
        """Tell whether a topic exists, without creating it."""
        if topic in tuple(Topic):
            return self.partitions(topic) > 0
        # We may have no rights on any other topic. Listing omits such topics instead of failing.
        listed = self._retry(self._client.metadata, None).topics
        return any(name == self.name(topic) for _, name, *_ in listed)

    def cluster_id(self) -> str:
        """Return the id that Kafka gives the cluster."""
        return str(self._retry(self._client.metadata, []).cluster_id)

    def topic_id(self, topic: Topic) -> str | None:
        """Return a topic's id, which changes if it is recreated, or None if it is missing."""
        return self._retry(self._client.topic_id, self.name(topic))

    def partitions(self, topic: str) -> int:
        """Return how many partitions the topic has now, or 0 if it is missing."""
        return len(self._retry(self._client.leaders, self.name(topic)))

    def create(self, topics: Iterable[Topic]) -> list[Topic]:
        """Create the topics that are missing, and return the ones that this call created."""
        names = {topic: self.name(topic) for topic in topics}
        return self._call(create_topics(self._client, self.settings, names))

    def claim(self, topics: Iterable[Topic], owner: str) -> list[Topic]:
        """Create these output topics as `create` does, unless one of them is someone else's.

        An existing topic is ours if it was never written to, or if the last records of all its
        partitions have `owner` in `OWNER_HEADER`.
        """
        topics = list(topics)
        for topic in topics:
            if any(self._offsets(topic, LATEST, stable=False).values()):
                records = self.last_records(topic)
                if {header(record, OWNER_HEADER) for record in records} != {owner.encode()}:
                    raise self._not_ours(topic, records)
        return self.create(topics)

    def check_owner(self, topic: Topic, owner: str) -> None:
        """Refuse a topic that was claimed while it was empty, if another database now writes it."""
        records = self.last_records(topic)
        if {header(record, OWNER_HEADER) for record in records} - {owner.encode(), None}:
            raise self._not_ours(topic, records)

    def holds_reviews(self) -> bool:
        """Tell whether the input topic is empty, was named by --topic, or lately got a review."""
        if self.settings.topic:
            return True
        records = self.last_records(Topic.REVIEWS)
        return all(record.value is None for record in records) or any(map(_is_review, records))

    def claim_input(self) -> None:
        """Prepare to send reviews: create the input topic, or check that it holds reviews."""
        if not self.create([Topic.REVIEWS]) and not self.holds_reviews():
            name = self.name(Topic.REVIEWS)
            raise ForeignTopicError(
                f"The topic {name} has records that do not look like reviews. Choose a --prefix "
                f"that gives us topics of our own, or confirm this one with --topic {name}."
            )

    def send(self, topic: Topic, records: Sequence[Outgoing]) -> list[Outgoing]:
        """Write records, in order for each key, and wait until every replica in sync has them.

        Returns those left out because they are too large for the topic, even alone and gzipped.
        After a failure some may have been written, and a retry may write one twice.
        """
        if not records:
            return []
        return self._call(Delivery(self._client, self.name(topic)).send(records))

    def starts(self, topic: str) -> Offsets:
        """Return each partition's first offset that retention has not removed."""
        return self._offsets(topic, EARLIEST)

    def ends(self, topic: str) -> Offsets:
        """Return each partition's last stable offset: its end, or its first open transaction."""
        return self._offsets(topic, LATEST)

    def committed(self, topic: str) -> Offsets:
        """Return the offsets that the workers' group has committed, by partition."""
        return self._retry(self._client.committed, self.name(topic), self.group(topic))

    def lags(self, topic: str, ends: Offsets | None = None) -> Offsets:
        """Return how far the workers are behind `ends`, or the topic's ends, in each partition."""
        done = self.committed(topic)
        if ends is None:
            ends = self.ends(topic)
        # Retention may have removed records that no worker read.
        starts = self.starts(topic)
        return {
            at: max(0, end - max(starts.get(at, 0), done.get(at, 0))) for at, end in ends.items()
        }

    def read(self, topic: str, starts: Offsets | None = None) -> Batches:
        """Yield what the topic holds now, in batches. A partition not in `starts` is read whole."""
        starts = starts or {}
        ends = {at: end for at, end in self.ends(topic).items() if end > starts.get(at, 0)}
        if ends:
            with self._reader({at: starts.get(at, 0) for at in ends}) as consumer:
                while ends:
                    yield self._call(_read_until(consumer, ends))

    def tail(self, topic: str, starts: Offsets) -> Batches:
        """Yield records as they arrive, and an empty batch whenever there is a lull.

        A partition not in `starts`, such as one that is created later, is read from its beginning.
        """
        name, positions = self.name(topic), dict(starts)
        while True:
            count = self.partitions(topic)
            if not count:
                time.sleep(0.2)
                yield []
                continue
            partitions = [TopicPartition(name, number) for number in range(count)]
            with self._reader({at: positions.get(at, 0) for at in partitions}) as consumer:
                while self.partitions(topic) == count:
                    check_at = time.monotonic() + _PARTITION_CHECK_SECONDS
                    while time.monotonic() < check_at:
                        records = self._call(_poll(consumer))
                        positions |= {_partition(it): it.offset + 1 for it in records}
                        yield records

    def consumer(self, topic: Topic, owner: str) -> AIOKafkaConsumer:
        """Make a consumer in the workers' group, to `start`, `subscribe` and poll with `getmany`.

        Call this on the event loop that will run it, and pass what it raises to `translate`. The
        broker refuses it while the group has a member with another `owner`.
        """
        return group_consumer(self.options, self.group(topic), owner)

    def translate(self, error: BaseException, topic: Topic = Topic.REVIEWS) -> UserError:
        """Return the error to raise in place of one from this topic's `consumer`."""
        return translate(error, self.settings.kafka or "", self.name(topic), self.group(topic))

    def close(self) -> None:
        """Disconnect. Calls that other threads are waiting on raise `UnavailableError`."""
        with self._closing:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._disconnect(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            with self._closing:
                if self._closed:
                    work.close()
                    raise CancelledError
                future = asyncio.run_coroutine_threadsafe(work, self._loop)
            return future.result()
        except FAILURES as error:
            raise self.translate(error) from error
        except CancelledError:
            raise UnavailableError("The connection to Kafka has been closed.") from None

    def _retry(self, attempt: Callable[..., Awaitable[T]], *arguments: object) -> T:
        return self._call(self._client.retrying(attempt, *arguments))

    def _not_ours(self, topic: Topic, records: Records) -> ForeignTopicError:
        advice = "Choose a --prefix that gives us topics of our own."
        if any(header(record, OWNER_HEADER) for record in records):
            advice = (
                "Give the --database or --state that they come from, or choose another --prefix."
            )
        elif any(_FORMAT_1_KEY.fullmatch(record.key or b"") for record in records):
            advice = (
                "They look like an earlier release's: stop its processes and run `aspectstream "
                "migrate --kafka HOSTS --redis URL --database URL`, or choose another --prefix."
            )
        return ForeignTopicError(
            f"The topic {self.name(topic)} has records that were not written for this database. "
            + advice
        )

    def _offsets(self, topic: str, which: int, stable: bool = True) -> Offsets:
        return self._retry(self._client.offsets, self.name(topic), which, stable)

    def last_records(self, topic: str) -> list[ConsumerRecord]:
        """Return the last few records of each partition, which show who writes to a topic."""
        starts = {at: max(0, end - _SAMPLE_RECORDS) for at, end in self.ends(topic).items()}
        return [record for batch in self.read(topic, starts) for record in batch]

    @contextmanager
    def _reader(self, starts: Offsets) -> Generator[Consumer, None, None]:
        consumer = self._call(self._start_reader(starts))
        try:
            yield consumer
        finally:
            with suppress(UnavailableError):
                self._call(self._stop_reader(consumer))

    async def _start_reader(self, starts: Offsets) -> Consumer:
        self._readers.add(consumer := Consumer(self.options))
        try:
            await consumer.start()
            consumer.assign(list(starts))
            for partition, offset in starts.items():
                consumer.seek(partition, offset)
        except BaseException:
            await self._stop_reader(consumer)
            raise
        return consumer

    async def _stop_reader(self, consumer: Consumer) -> None:
        self._readers.discard(consumer)
        # aiokafka lets the cancellation of a task that had not yet run escape from `stop`.
        await asyncio.sleep(0)
        await consumer.stop()

    async def _disconnect(self) -> None:
        await asyncio.gather(*map(self._stop_reader, self._readers), return_exceptions=True)
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for task in calls:
            task.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        self._client.close()


async def _read_until(consumer: Consumer, ends: Offsets) -> list[ConsumerRecord]:
    """Return the next records before `ends`, and remove the finished partitions from `ends`."""
    async with asyncio.timeout(2 * RETRY_SECONDS):
        while True:
            records = [
                it for it in await _poll(consumer) if it.offset < ends.get(_partition(it), 0)
            ]
            # Compaction and transactions leave gaps, so no record may have the last offset.
            done = [at for at, end in ends.items() if await consumer.position(at) >= end]
            for partition in done:
                consumer.pause(partition)
                del ends[partition]
            if records or done:
                return records


async def _poll(consumer: Consumer) -> list[ConsumerRecord]:
    fetched = await consumer.getmany(timeout_ms=200, max_records=_READ_RECORDS)
    return [record for records in fetched.values() for record in records]


def _partition(record: ConsumerRecord) -> TopicPartition:
    return TopicPartition(record.topic, record.partition)


def _is_review(record: ConsumerRecord) -> bool:
    if header(record, OWNER_HEADER) is not None:
        return True
    try:
        fields = json.loads(record.value or b"")
    except (ValueError, RecursionError):
        return False
    return isinstance(fields, dict) and not _REVIEW_FIELDS.isdisjoint(fields)
