"""Fetch a stage's records, hand them to its agent in batches, and commit only what it has stored.

Faust's own consumer acknowledges a record even when its agent raises, and advances one gap a commit
on a compacted topic. So it is not used: each agent is fed through a channel by one of these.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from ...models.errors import UserError
from .backend import Cluster
from .broker import Records
from .patience import Patience
from .stages import ApplyStage, Stage
from .store import MovedError

logger = logging.getLogger(__name__)
_MOST_RECORDS = 500
_POLL_MS = 250
_GATHER_SECONDS = 0.03
"""The least time between batches. Without it a light load would cost a commit for each review."""
_IDLE_COMMIT_SECONDS = 2
_HAND_OVER_SECONDS = 10
_CONSUMER = {
    "enable_auto_commit": False,
    "auto_offset_reset": "earliest",
    "isolation_level": "read_committed",
    "session_timeout_ms": 6000,
    "heartbeat_interval_ms": 500,
    "rebalance_timeout_ms": 15_000,
    # While it waits on idle partitions the client fetches nothing for the busy ones.
    "fetch_max_wait_ms": 100,
}


class StageReader(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self,
        cluster: Cluster,
        stage: Stage,
        hand_over: Callable[[Records], Awaitable[None]],
        patience: Patience,
    ) -> None:
        self.stage = stage
        self.assigned: set[TopicPartition] | None = None
        """None while this worker is not a member of the group."""
        self._cluster = cluster
        self._hand_over = hand_over
        self._patience = patience
        self._busy = asyncio.Lock()
        self._progressed = time.monotonic()
        self._lagging = False
        self._finish_by: float | None = None

    async def run(self) -> None:
        """After an error from Kafka, a new consumer starts from what was committed."""
        broker, topic = self._cluster.broker, self.stage.topic
        while self._finish_by is None:
            consumer = AIOKafkaConsumer(**broker.options, **_CONSUMER, group_id=broker.group(topic))
            try:
                await consumer.start()
                consumer.subscribe([broker.name(topic)], listener=self)
                await self._consume(consumer)
            except (KafkaError, OSError) as error:
                await self._patience.pause(f"Could not read {broker.name(topic)}: {error!r}.")
            finally:
                self.assigned = None
                with suppress(KafkaError, TimeoutError):
                    await asyncio.wait_for(consumer.stop(), _HAND_OVER_SECONDS)

    def finish(self, within: float = 0) -> None:
        """End after this batch or, given time, when there is nothing more to read."""
        self._finish_by = time.monotonic() + within

    def note_lag(self, lags: dict[TopicPartition, int]) -> None:
        own = lags if self.assigned is None else self.assigned
        if not self._lagging:
            self._progressed = time.monotonic()
        self._lagging = any(lags.get(partition) for partition in own)

    def check_progress(self, stall_seconds: float) -> None:
        if self._lagging and (idle := time.monotonic() - self._progressed) > stall_seconds:
            raise UserError(
                f"The {self.stage.name} stage has records waiting, "
                f"and has finished none for {idle:.0f} seconds."
            )

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        """Let the batch in hand be committed, or the partitions' next owner would repeat it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_HAND_OVER_SECONDS), self._busy:
                pass
        self.assigned = None

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.assigned = set(assigned)

    async def _consume(self, consumer: AIOKafkaConsumer) -> None:
        committed = 0.0
        while True:
            began = time.monotonic()
            records = await self._fetch(consumer)
            async with self._busy:
                if records:
                    await self._process(records)
                    self._progressed = time.monotonic()
                # An idle consumer moves too: over gaps that compaction and transactions leave.
                due = records or began - committed > _IDLE_COMMIT_SECONDS
                if due and self._is_in_place():
                    with suppress(CommitFailedError, IllegalStateError):
                        await consumer.commit()
                    committed = began
            if self._finish_by is not None and (not records or time.monotonic() > self._finish_by):
                return
            if len(records) < _MOST_RECORDS:
                await asyncio.sleep(began + _GATHER_SECONDS - time.monotonic())

    async def _fetch(self, consumer: AIOKafkaConsumer) -> Records:
        fetched: dict[TopicPartition, Any] = {}
        # It would wait for as long as a rebalance lasts. It takes no record until it returns.
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                fetched = await consumer.getmany(timeout_ms=_POLL_MS, max_records=_MOST_RECORDS)
        return [record for records in fetched.values() for record in records]

    async def _process(self, records: Records) -> None:
        await self._hand_over(records)

    def _is_in_place(self) -> bool:
        """Whether everything before the consumer's positions has been stored."""
        return bool(self.assigned)


class LogReader(StageReader):
    """Reads the log from the positions in Redis. Kafka's own offsets only show the lag."""

    stage: ApplyStage
    _sought: dict[int, int]
    """By partition, where the consumer is known to stand."""

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        # A new consumer is told this too, before it first joins.
        await super().on_partitions_revoked(revoked)
        self._sought = {}

    async def _fetch(self, consumer: AIOKafkaConsumer) -> Records:
        stored = await self._patience.until_done(self._cluster.store.positions)
        for partition in self.assigned or ():
            offset = stored.get(partition.partition, 0)
            if self._sought.get(partition.partition) != offset:
                consumer.seek(partition, offset)
                self._sought[partition.partition] = offset
        records = await super()._fetch(consumer)
        # Those of a partition assigned meanwhile came from the wrong place, and are fetched again.
        return [record for record in records if record.partition in self._sought]

    async def _process(self, records: Records) -> None:
        sought = self.stage.positions = self._sought
        try:
            await super()._process(records)
        except MovedError:
            sought.clear()

    def _is_in_place(self) -> bool:
        return bool(self.assigned) and len(self._sought) == len(self.assigned or ())
