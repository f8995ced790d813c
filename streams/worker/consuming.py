"""Fetch a stage's records from the positions in the database, and hand them to its agent.

Faust's own consumer acknowledges a record even when its agent raises. So it is not used: each agent
is fed through a channel by one of these. The group's offsets in Kafka only show the lag.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from ...models.errors import UnavailableError, UserError
from ...processors import positions
from ...processors.database import properties
from ...processors.database.engine import Database
from ...processors.positions import OvertakenError, Position
from ..kafka.broker import Broker, Records
from ..kafka.errors import FAILURES
from .retry import Retry
from .stages import Stage

log = logging.getLogger(__name__)
_TOPIC_IDS = "topic_ids"
_MOST_RECORDS = 500
_POLL_MS = 250
_GATHER_SECONDS = 0.03
"""Batches are at least this far apart, or a light load would cost a commit for each review."""
_IDLE_COMMIT_SECONDS = 2
_HAND_OVER_SECONDS = 10


class StageReader(ConsumerRebalanceListener):  # type: ignore[misc]
    """The consumer of one stage's topic, which resumes from the offsets in the database."""

    def __init__(
        self,
        database: Database,
        broker: Broker,
        stage: Stage,
        hand_over: Callable[[Records], Awaitable[None]],
        retry: Retry,
    ) -> None:
        self.stage = stage
        self.assigned: set[TopicPartition] | None = None
        """These are this worker's partitions, or None while it is not in the group."""
        self._database = database
        self._broker = broker
        self._positions = stage.positions
        self._positioned: set[int] = set()
        """In these partitions the consumer has been moved to the stored position."""
        self._topic_id: str | None = None
        self._hand_over = hand_over
        self._retry = retry
        self._busy = asyncio.Lock()
        self._progressed = time.monotonic()
        self._lagging = False
        self._finishing = False

    async def run(self) -> None:
        """Consume until told to finish. After an error from Kafka, resume from what is stored."""
        broker, topic = self._broker, self.stage.topic
        owner = await self._retry.until_done(self._database_identity)
        while not self._finishing:
            consumer = broker.consumer(topic, owner)
            try:
                await consumer.start()
                consumer.subscribe([broker.name(topic)], listener=self)
                await self._consume(consumer)
            except FAILURES as error:
                if not isinstance(failure := broker.translate(error, topic), UnavailableError):
                    raise failure from error
                await self._retry.pause(str(failure))
            finally:
                self.assigned, self._positioned = None, set()
                with suppress(*FAILURES):
                    await asyncio.wait_for(consumer.stop(), _HAND_OVER_SECONDS)

    def finish(self) -> None:
        """Ask the reader to stop after the current batch."""
        self._finishing = True

    def note_lag(self, lags: dict[TopicPartition, int]) -> None:
        """Record whether records are waiting in this worker's partitions, for `check_progress`."""
        own = lags if self.assigned is None else self.assigned
        if not self._lagging:
            self._progressed = time.monotonic()
        self._lagging = any(lags.get(partition) for partition in own)

    def check_progress(self, stall_seconds: float) -> None:
        """Raise an error if records are waiting and none was finished in `stall_seconds`."""
        if self._lagging and (idle := time.monotonic() - self._progressed) > stall_seconds:
            raise UserError(
                f"The {self.stage.name} stage has records waiting, "
                f"and has finished none for {idle:.0f} seconds."
            )

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        """Wait for the current batch to be stored, or the next owner would tag it again."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_HAND_OVER_SECONDS), self._busy:
                pass
        self.assigned, self._positioned = None, set()

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        """Record the partitions that the group has given this worker."""
        self.assigned = set(assigned)

    async def _consume(self, consumer: AIOKafkaConsumer) -> None:
        committed = 0.0
        while True:
            began = time.monotonic()
            records = await self._fetch(consumer)
            # An idle consumer commits too: it moves over the gaps that transactions leave.
            due = records or began - committed > _IDLE_COMMIT_SECONDS
            async with self._busy:
                if due and await self._retry.until_done(self._notice_new_topic):
                    records, self._positioned = [], set()
                if records:
                    try:
                        await self._hand_over(records)
                    except OvertakenError:
                        self._positioned = set()
                    self._progressed = time.monotonic()
                if due and self.assigned and len(self._positioned) == len(self.assigned):
                    with suppress(CommitFailedError, IllegalStateError):
                        await consumer.commit()
            if due:
                committed = began
            if self._finishing:
                return
            if len(records) < _MOST_RECORDS:
                await asyncio.sleep(began + _GATHER_SECONDS - time.monotonic())

    async def _fetch(self, consumer: AIOKafkaConsumer) -> Records:
        stored = await self._retry.until_done(self._stored_positions)
        for partition in list(self.assigned or ()):
            number = partition.partition
            if number not in self._positioned or self._positions.get(number) != stored.get(number):
                with suppress(IllegalStateError):  # It has been revoked meanwhile.
                    self._seek(consumer, partition, stored.get(number))
        fetched: dict[TopicPartition, Any] = {}
        # `getmany` would block for a whole rebalance. Cancelling it loses no record.
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                fetched = await consumer.getmany(timeout_ms=_POLL_MS, max_records=_MOST_RECORDS)
        # A partition assigned meanwhile was read from the wrong offset, and is fetched again.
        return [
            record
            for partition, records in fetched.items()
            if partition.partition in self._positioned
            for record in records
        ]

    def _seek(
        self, consumer: AIOKafkaConsumer, partition: TopicPartition, position: Position | None
    ) -> None:
        consumer.seek(partition, position.next_offset if position else 0)
        self._positioned.add(partition.partition)
        self._positions.pop(partition.partition, None)
        if position:
            self._positions[partition.partition] = position

    def _notice_new_topic(self) -> bool:
        """If the topic was deleted and made again, move the stored positions to its start.

        True means that what was just fetched may have come from the wrong place.
        """
        found = self._broker.topic_id(self.stage.topic)
        if found in (None, self._topic_id):
            return False
        name = self._broker.name(self.stage.topic)
        with self._database.write() as db:
            known = properties.get(db, _TOPIC_IDS, {})
            if known.get(name, found) != found:
                log.warning("The topic %s is a new one, so it is read from its start.", name)
                before = positions.of_topic(db, name)
                starts = {at: Position(0, old.received_at + 1) for at, old in before.items()}
                positions.advance(db, name, before, starts)
            properties.put(db, _TOPIC_IDS, known | {name: found})
        self._topic_id = found
        return True

    def _stored_positions(self) -> dict[int, Position]:
        with self._database.read() as db:
            return positions.of_topic(db, self._broker.name(self.stage.topic))

    def _database_identity(self) -> str:
        """Return an id that tells this database even from a copy of its SQLite file."""
        path = self._database.path
        with self._database.read() as db:
            return f"{properties.get(db, 'id')}-{path.stat().st_ino if path else 0}"
