"""Kafka for code that blocks: aiokafka's clients, on an event loop in a thread of their own."""

import asyncio
import logging
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError
from aiokafka.partitioner import murmur2

from ...processors.store.interface import StoreError
from ..settings import Settings
from .connection import REQUEST_SECONDS, client_options
from .topics import Topic, create_topics

T = TypeVar("T")
Offsets = dict[TopicPartition, int]
Records = Sequence[ConsumerRecord]
Headers = Sequence[tuple[str, bytes]]
_ADMIN_RETRIES = 20
_BATCH_BYTES = 256 << 10
_READ_RECORDS = 1000
_COMPRESSION = {Topic.LEXICONS: "gzip", Topic.STATE: "gzip"}


class _LastWords(logging.Handler):
    """aiokafka logs each failed attempt, and only there says why, as for a refused password."""

    said = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.said = record.getMessage()


_last_words = _LastWords(logging.WARNING)
logging.getLogger("aiokafka").addHandler(_last_words)
logging.getLogger("aiokafka").propagate = False


class Outgoing(NamedTuple):
    key: str | bytes | None
    value: bytes | None
    """None is a tombstone."""
    route: str | None = None
    """Chooses the partition, in place of the key."""
    headers: Headers = ()


def header(record: ConsumerRecord, name: str) -> bytes | None:
    return next((value for found, value in record.headers if found == name), None)


@lru_cache(50_000)
def _hash(route: str) -> int:
    """As in Kafka's own client, so that other producers choose the same partition."""
    return int(murmur2(route.encode())) & 0x7FFFFFFF


class Broker:
    """Safe to share among threads. It connects on first use, and fails with `StoreError`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.options = client_options(settings)
        self._clients: dict[object, Any] = {}
        self._connecting = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="kafka", daemon=True)
        self._thread.start()

    def name(self, topic: Topic) -> str:
        return self.settings.prefix + topic

    def group(self, topic: Topic) -> str:
        """The consumer group in which workers read a topic."""
        return f"aspectstream.{self.name(topic)}"

    def exists(self, topic: Topic) -> bool:
        return self.name(topic) in self._with_admin(lambda admin: admin.list_topics())

    def create_topics(self) -> None:
        self._with_admin(lambda admin: create_topics(admin, self.settings))

    def send(self, topic: Topic, records: Sequence[Outgoing]) -> None:
        """Return once every replica in sync has every record. After a failure some may be there."""
        if records:
            self._call(self._send(topic, records))

    def ends(self, topic: Topic) -> Offsets:
        """For each partition, the offset that its next record will get."""
        return self._call(self._limits(topic, AIOKafkaConsumer.end_offsets))

    def lags(self, topic: Topic, ends: Offsets | None = None) -> Offsets:
        """How far the workers are from these offsets, or else from the topic's end."""
        group = self.group(topic)
        done = self._with_admin(lambda admin: admin.list_consumer_group_offsets(group))
        if ends is None:
            ends = self.ends(topic)
        # Retention may have removed records that no worker read.
        starts = self._call(self._limits(topic, AIOKafkaConsumer.beginning_offsets))
        reached = starts | {at: max(starts.get(at, 0), it.offset) for at, it in done.items()}
        return {partition: max(0, end - reached[partition]) for partition, end in ends.items()}

    def read(self, topic: Topic) -> Iterator[list[ConsumerRecord]]:
        """Everything that the topic holds now, a batch at a time."""
        ends = {partition: end for partition, end in self.ends(topic).items() if end}
        consumer = self._call(self._reader(dict.fromkeys(ends, 0)))
        try:
            while ends:
                yield self._call(self._read_until(consumer, ends))
        finally:
            self._call(consumer.stop())

    def tail(self, topic: Topic, starts: Offsets) -> Iterator[list[ConsumerRecord]]:
        """Records as they come, and an empty batch when there has been none for a moment."""
        consumer = self._call(self._reader(starts))
        try:
            while True:
                yield self._call(_poll(consumer))
        finally:
            self._call(consumer.stop())

    def close(self) -> None:
        self._call(self._disconnect())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result()
        except (KafkaError, OSError, OverflowError) as error:
            told = _last_words.said if "Unable to bootstrap" in str(error) else str(error)
            cause = told.rstrip(". :") or "it did not answer in time"
            raise StoreError(
                f"Could not use Kafka at {self.settings.kafka}: {cause}. "
                "Check --kafka, its security settings and the brokers."
            ) from error

    def _with_admin(self, work: Callable[[AIOKafkaAdminClient], Awaitable[T]]) -> T:
        async def connected() -> T:
            admin = await self._client(AIOKafkaAdminClient)
            # Unlike the other clients it never retries, and a new group has no coordinator at once.
            for _ in range(_ADMIN_RETRIES):
                try:
                    return await work(admin)
                except KafkaError as error:
                    if not error.retriable:
                        raise
                await asyncio.sleep(0.25)
            return await work(admin)

        return self._call(connected())

    async def _client(self, kind: type, **options: Any) -> Any:
        name = (kind, *options.values())
        async with self._connecting:
            if name not in self._clients:
                self._clients[name] = await _started(kind(**self.options, **options))
        return self._clients[name]

    async def _disconnect(self) -> None:
        while self._clients:
            await _stop(self._clients.popitem()[1])

    async def _producer(self, topic: Topic) -> AIOKafkaProducer:
        # Not idempotent: that one retries for ever, and a duplicate changes nothing here. With
        # one request in flight for each partition, retries keep their order all the same.
        return await self._client(
            AIOKafkaProducer,
            acks="all",
            max_batch_size=_BATCH_BYTES,
            compression_type=_COMPRESSION.get(topic),
        )

    async def _send(self, topic: Topic, records: Sequence[Outgoing]) -> None:
        producer, name = await self._producer(topic), self.name(topic)
        count = len(await producer.partitions_for(name))
        batches: dict[int, list[Any]] = defaultdict(lambda: [producer.create_batch()])
        for key, value, route, headers in records:
            own = batches[_hash(route or str(key)) % count if count > 1 else 0]
            raw_key = key.encode() if isinstance(key, str) else key
            # A batch always takes its first record, however large.
            while not own[-1].append(
                timestamp=None, key=raw_key, value=value, headers=list(headers)
            ):
                own.append(producer.create_batch())

        async def deliver(partition: int) -> None:
            for batch in batches[partition]:
                await (await producer.send_batch(batch, name, partition=partition))

        # Wait for them all, so that none lands after a retry has begun.
        for outcome in await asyncio.gather(*map(deliver, batches), return_exceptions=True):
            if outcome:
                raise outcome

    async def _limits(self, topic: Topic, which: Callable[..., Awaitable[Offsets]]) -> Offsets:
        name = self.name(topic)
        numbers = await (await self._producer(topic)).partitions_for(name)
        partitions = [TopicPartition(name, number) for number in sorted(numbers)]
        return await which(await self._client(AIOKafkaConsumer), partitions)

    async def _reader(self, starts: Offsets) -> AIOKafkaConsumer:
        consumer = await _started(AIOKafkaConsumer(**self.options, auto_offset_reset="earliest"))
        consumer.assign(list(starts))
        for partition, offset in starts.items():
            consumer.seek(partition, offset)
        return consumer

    async def _read_until(self, consumer: AIOKafkaConsumer, ends: Offsets) -> list[ConsumerRecord]:
        """The next records. A partition that has been read to its end leaves `ends`."""
        async with asyncio.timeout(3 * REQUEST_SECONDS):
            while True:
                records = await _poll(consumer)
                # Compaction leaves gaps, so the last offset may never be seen on a record.
                done = [at for at, end in ends.items() if await consumer.position(at) >= end]
                for partition in done:
                    consumer.pause(partition)
                    del ends[partition]
                if records or done:
                    return records


async def _poll(consumer: AIOKafkaConsumer) -> list[ConsumerRecord]:
    fetched = await consumer.getmany(timeout_ms=200, max_records=_READ_RECORDS)
    return [record for records in fetched.values() for record in records]


async def _started(client: Any) -> Any:
    try:
        await client.start()
    except BaseException:
        await _stop(client)
        raise
    return client


async def _stop(client: Any) -> None:
    await (client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop())
