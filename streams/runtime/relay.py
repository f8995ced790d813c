"""Send Kafka and Redis what the outbox notes. Any process may; a lease lets one at a time."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, inf
from threading import Thread
from typing import TYPE_CHECKING, Protocol

from ...models.errors import UnavailableError, UserError
from ...processors import outbox
from ...processors.database.engine import Database
from ...processors.outbox import Destination, Note
from ..settings import Settings

if TYPE_CHECKING:
    from ..kafka.broker import Broker
    from ..redis import ServingStore

log = logging.getLogger(__name__)
ROUND_SECONDS = 0.1
_AFTER_FAILURE_SECONDS = 5
_FIRST_NOTES, _MOST_NOTES = 500, 3000
_SEND_SECONDS = 2
"""Well within a lease. Two relays that always outlived theirs would repeat each other for ever."""
_notes_at_once = dict.fromkeys(Destination, _FIRST_NOTES)
_PAUSE_SECONDS = 0.05
_BACKLOG_SECONDS = 1


class Sink(Protocol):
    """Somewhere that the outbox is sent."""

    destination: Destination

    def attach(self) -> None:
        """Make sure that it is ours, and have it refilled if it is new or has lost something."""

    def send(self, notes: Sequence[Note]) -> None: ...

    def close(self) -> None: ...


def relay(database: Database, sink: Sink, *, wait: bool = False, seconds: float = inf) -> None:
    """Send the oldest notes, unless another relay is at it.

    To `wait` is to go on until all that is noted so far has been sent, or `seconds` have passed.
    """
    destination, deadline = sink.destination, time.monotonic() + seconds
    sink.attach()
    with database.read() as db:
        last = outbox.last_key(db, destination)
    while last:
        with database.write() as db:
            if not 0 < outbox.first_key(db, destination) <= last:
                return
            lease = outbox.lease(db, destination, _notes_at_once[destination])
        if lease:
            sent, began = False, time.monotonic()
            try:
                sink.send(lease.notes)
                sent = True
                _resize(destination, time.monotonic() - began)
            finally:
                with database.write() as db:
                    outbox.settle(db, lease, sent=sent)
        if not wait or time.monotonic() > deadline:
            return
        if not lease:
            time.sleep(_PAUSE_SECONDS)


def _resize(destination: Destination, seconds: float) -> None:
    """Notes differ a hundredfold in cost, so the next lease is sized by how long this one took."""
    fitting = _notes_at_once[destination] * _SEND_SECONDS / max(seconds, _SEND_SECONDS / 2)
    _notes_at_once[destination] = min(_MOST_NOTES, ceil(fitting))


class Relays:
    """The sinks that the settings name: Kafka, Redis, both or neither."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self.sinks: list[Sink] = []
        self.broker: Broker | None = None
        self.redis: ServingStore | None = None
        self._backlog = (-inf, 0)
        if settings.kafka:
            from ..kafka.publishing import Publisher

            self.sinks.append(publisher := Publisher(database, settings))
            self.broker = publisher.broker
        if settings.redis:
            from .. import redis

            self.redis = redis.ServingStore(database, settings)
            self.sinks.append(self.redis)

    def attach(self) -> None:
        """Refuse a server that is someone else's. One that is away is told when it is back."""
        for sink in self.sinks:
            _unless_away(sink.attach)

    def flush(self, seconds: float = inf) -> None:
        for sink in self.sinks:
            _unless_away(partial(relay, self._database, sink, wait=True, seconds=seconds))

    def keep_relaying(self) -> None:
        """Relay in the background for as long as the process lasts."""
        for sink in self.sinks:
            Thread(target=self._relay_for_ever, args=[sink], daemon=True).start()

    def backlog(self) -> int:
        """About how many records wait in Kafka for the workers."""
        measured, waiting = self._backlog
        if self.broker and time.monotonic() - measured > _BACKLOG_SECONDS:
            from ..kafka.topics import Topic

            waiting = sum(self.broker.lags(Topic.REVIEWS).values())
            self._backlog = (time.monotonic(), waiting)
        return waiting

    def close(self) -> None:
        for sink in self.sinks:
            sink.close()

    def _relay_for_ever(self, sink: Sink) -> None:
        while True:
            try:
                relay(self._database, sink)
                time.sleep(ROUND_SECONDS)
            except Exception as error:
                log.warning("%s", error, exc_info=not isinstance(error, UserError))
                time.sleep(_AFTER_FAILURE_SECONDS)


def _unless_away(work: Callable[[], None]) -> None:
    try:
        work()
    except UnavailableError as error:
        log.warning("%s A worker or a server will tell it of the changes.", error)
