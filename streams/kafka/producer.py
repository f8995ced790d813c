"""Write records to a topic in order, and set aside those that are too large for it."""

import random
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError
from aiokafka.partitioner import murmur2
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from ...models.errors import UnavailableError, UserError
from .client import Client, gather_all
from .connection import REQUEST_SECONDS
from .errors import check

_BATCH_BYTES = 256 << 10
_REQUEST_BYTES = 4 << 20
_MAX_BATCH_BYTES = 64 << 20
"""A broker gives no reason for a request of over 100 MiB: it closes the connection."""
_TOO_LARGE = (MessageSizeTooLargeError.errno, RecordListTooLargeError.errno)
_ALL_REPLICAS = -1
_REPLICATION_MS = (REQUEST_SECONDS - 5) * 1000
"""A leader gives up on its replicas, and says so, before we give up on it."""


class Outgoing(NamedTuple):
    """A record that is to be written to a topic."""

    key: str | bytes | None
    value: bytes | None
    """A value of None makes the record a tombstone."""
    headers: Sequence[tuple[str, bytes]] = ()
    partition: int | None = None
    """If this is None, the key chooses the partition."""


@lru_cache(50_000)
def partition_of(key: str | bytes, partitions: int) -> int:
    """Return the partition that Kafka's own producer chooses for this key.

    >>> partition_of("foobar", 12)
    6
    """
    return (int(murmur2(_encoded(key))) & 0x7FFFFFFF) % partitions


class _Batch(NamedTuple):
    records: list[Outgoing]
    gzip: bool

    def encode(self) -> bytes:
        builder = DefaultRecordBatchBuilder(
            magic=2,
            compression_type=int(self.gzip),
            is_transactional=0,
            producer_id=-1,
            producer_epoch=-1,
            base_sequence=-1,
            batch_size=2**31 - 1,
        )
        for offset, (key, value, headers, _) in enumerate(self.records):
            builder.append(offset, None, _encoded(key), value, list(headers))
        return bytes(builder.build())


class Delivery:
    """The sending of one list of records to a topic.

    Each partition has only one batch in flight, so retries keep the records in order.
    """

    def __init__(self, client: Client, topic: str) -> None:
        self._client, self._topic = client, topic
        self._queues: dict[int, deque[_Batch]] = {}
        self._too_large: list[Outgoing] = []

    async def send(self, records: Sequence[Outgoing]) -> list[Outgoing]:
        """Send the records, wait for acknowledgement, and return those that are too large."""
        if not (count := len(await self._client.retrying(self._client.leaders, self._topic))):
            raise UnavailableError(f"The topic {self._topic} does not exist. Create it, and retry.")
        by_partition = defaultdict(list)
        for record in records:
            if (number := record.partition) is None:
                key = record.key
                number = random.randrange(count) if key is None else partition_of(key, count)
            if not 0 <= number < count:
                raise UserError(f"The topic {self._topic} has no partition {number}.")
            by_partition[number].append(record)
        self._queues = {number: deque(_batches(own)) for number, own in by_partition.items()}
        while any(self._queues.values()):
            await self._client.retrying(self._send_next_batches)
        return self._too_large

    async def _send_next_batches(self) -> None:
        leaders, by_leader = await self._client.leaders(self._topic), defaultdict(list)
        for number, queue in self._queues.items():
            if queue:
                by_leader[leaders.get(number, -1)].append(number)
        await gather_all(self._produce(*pair) for pair in by_leader.items())

    async def _produce(self, leader: int, partitions: list[int]) -> None:
        batches, size = [], 0
        for number in partitions:
            encoded = self._queues[number][0].encode()
            if len(encoded) > _MAX_BATCH_BYTES:
                self._shrink(self._queues[number])
                continue
            batches.append((number, encoded))
            if (size := size + len(encoded)) > _REQUEST_BYTES:
                break
        if not batches:
            return
        topics = [(self._topic, batches)]
        request = ProduceRequest(None, _ALL_REPLICAS, _REPLICATION_MS, topics)
        failure = 0
        for number, code, *_ in (await self._client.ask(leader, request)).topics[0][1]:
            if code in _TOO_LARGE:
                self._shrink(self._queues[number])
            elif code:
                failure = code
            else:
                self._queues[number].popleft()
        check(failure, self._topic, "Write")

    def _shrink(self, queue: deque[_Batch]) -> None:
        """Replace a batch that was too large: gzip it, or else halve it, or else give it up."""
        records, gzipped = queue.popleft()
        if not gzipped:
            queue.appendleft(_Batch(records, True))
        elif half := len(records) // 2:
            queue.extendleft([_Batch(records[half:], True), _Batch(records[:half], True)])
        else:
            self._too_large += records


def _batches(records: Sequence[Outgoing]) -> Iterator[_Batch]:
    batch: list[Outgoing] = []
    size = 0
    for record in records:
        own = len(record.key or "") + len(record.value or b"")
        if batch and size + own > _BATCH_BYTES:
            yield _Batch(batch, size > _BATCH_BYTES)
            batch, size = [], 0
        batch.append(record)
        size += own
    yield _Batch(batch, size > _BATCH_BYTES)


def _encoded(key: str | bytes | None) -> bytes | None:
    return key.encode() if isinstance(key, str) else key
