"""Kafka for code that blocks: the clients run on an event loop in a thread of their own."""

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
"""Holds the id of the database that a record was written for. `claim` relies on it."""
_REVIEW_FIELDS = {"review_id", "text", "title", "rating", "deleted"}
_FORMAT_1_KEY = re.compile(rb".+@-?\d+(\.-?\d+){3,}", re.DOTALL)
"""The earlier release keyed a tagged review by its id and its version."""
_SAMPLE_RECORDS = 20
_READ_RECORDS = 1000
_PARTITION_CHECK_SECONDS = 2


def header(record: ConsumerRecord, name: str) -> bytes | None:
    return next((value for found, value in record.headers if found == name), None)


class Broker:
    """Safe to share among threads. It connects on first use.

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
        if topic == Topic.REVIEWS and self.settings.topic:
            return self.settings.topic
        return self.settings.prefix + topic

    def group(self, topic: str) -> str:
        """The consumer group in which workers read a topic."""
        if not (group := self.settings.group):
            return f"aspectstream.{self.name(topic)}"
        return group if topic == Topic.REVIEWS else f"{group}.{topic}"

    def exists(self, topic: str) -> bool:
        if topic in tuple(Topic):
            return self.partitions(topic) > 0
        # Nobody has been told to grant rights on it, and this list omits what we may not describe.
        listed = self._retry(self._client.metadata, None).topics
        return any(name == self.name(topic) for _, name, *_ in listed)

    def cluster_id(self) -> str:
        return str(self._retry(self._client.metadata, []).cluster_id)

    def topic_id(self, topic: Topic) -> str | None:
        """It changes when the topic is deleted and made again. A missing topic has none."""
        return self._retry(self._client.topic_id, self.name(topic))

    def partitions(self, topic: str) -> int:
        """How many the topic has now, or 0 if it is missing."""
        return len(self._retry(self._client.leaders, self.name(topic)))

    def create(self, topics: Iterable[Topic]) -> list[Topic]:
        """Create those that are missing, and return the ones that this call created."""
        names = {topic: self.name(topic) for topic in topics}
        return self._call(create_topics(self._client, self.settings, names))

    def claim(self, topics: Iterable[Topic], owner: str) -> list[Topic]:
        """Create these outputs as `create` does, unless one of them is someone else's.

        An existing topic is ours if it was never written to, or if the last records of all its
        partitions have `owner` in `OWNER_HEADER`.
        """
        topics = list(topics)
        for topic in topics:
            if any(self._offsets(topic, LATEST, stable=False).values()):
                records = self._last_records(topic)
                if {header(record, OWNER_HEADER) for record in records} != {owner.encode()}:
                    raise self._not_ours(topic, records)
        return self.create(topics)

    def check_owner(self, topic: Topic, owner: str) -> None:
        """Refuse a topic that was claimed while it was empty, if another database now writes it."""
        records = self._last_records(topic)
        if {header(record, OWNER_HEADER) for record in records} - {owner.encode(), None}:
            raise self._not_ours(topic, records)

    def holds_reviews(self) -> bool:
        """Whether the input topic is empty, was named by --topic, or lately got a review."""
        if self.settings.topic:
            return True
        records = self._last_records(Topic.REVIEWS)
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
        """For each partition, the first offset that retention has left."""
        return self._offsets(topic, EARLIEST)

    def ends(self, topic: str) -> Offsets:
        """For each partition, the last stable offset: its end, or its first open transaction."""
        return self._offsets(topic, LATEST)

    def committed(self, topic: str) -> Offsets:
        """The workers' group's offsets, for the partitions in which it has committed one."""
        return self._retry(self._client.committed, self.name(topic), self.group(topic))

    def lags(self, topic: str, ends: Offsets | None = None) -> Offsets:
        """How far the workers' group is from these offsets, or else from the topic's `ends`."""
        done = self.committed(topic)
        if ends is None:
            ends = self.ends(topic)
        # Retention may have removed records that no worker read.
        starts = self.starts(topic)
        return {
            at: max(0, end - max(starts.get(at, 0), done.get(at, 0))) for at, end in ends.items()
        }

    def read(self, topic: str, starts: Offsets | None = None) -> Batches:
        """What the topic holds now, in batches. A partition not in `starts` is read whole."""
        starts = starts or {}
        ends = {at: end for at, end in self.ends(topic).items() if end > starts.get(at, 0)}
        if ends:
            with self._reader({at: starts.get(at, 0) for at in ends}) as consumer:
                while ends:
                    yield self._call(_read_until(consumer, ends))

    def tail(self, topic: str, starts: Offsets) -> Batches:
        """Records as they come, and an empty batch when there has been none for a moment.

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
        """A member of the workers' group, to `start`, `subscribe` and poll with `getmany`.

        Call this on the event loop that will run it, and pass what it raises to `translate`. The
        broker refuses it while the group has a member with another `owner`.
        """
        return group_consumer(self.options, self.group(topic), owner)

    def translate(self, error: BaseException, topic: Topic = Topic.REVIEWS) -> UserError:
        """The error to raise in place of one from the `consumer` of this topic."""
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
        cure = "Choose a --prefix that gives us topics of our own."
        if any(header(record, OWNER_HEADER) for record in records):
            cure = "Give the --database or --state that they come from, or choose another --prefix."
        elif any(_FORMAT_1_KEY.fullmatch(record.key or b"") for record in records):
            cure = (
                "They look like an earlier release's: stop its processes and run `aspectstream "
                "migrate --kafka HOSTS --redis URL --database URL`, or choose another --prefix."
            )
        return ForeignTopicError(
            f"The topic {self.name(topic)} has records that were not written for this database. "
            + cure
        )

    def _offsets(self, topic: str, which: int, stable: bool = True) -> Offsets:
        return self._retry(self._client.offsets, self.name(topic), which, stable)

    def _last_records(self, topic: Topic) -> list[ConsumerRecord]:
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
    """The next records before `ends`. A partition that has been read to its end leaves `ends`."""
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
