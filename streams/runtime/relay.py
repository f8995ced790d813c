"""Relay the changes in the database's outbox to Kafka and Redis.

Any process may relay. A lease lets only one at a time send to each destination.
"""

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
from ...processors.outbox import Destination, Entry
from ..settings import Settings

if TYPE_CHECKING:
    from ..kafka.broker import Broker
    from ..redis import ServingStore

log = logging.getLogger(__name__)
ROUND_SECONDS = 0.1
_AFTER_FAILURE_SECONDS = 5
_FIRST_NOTES, _MOST_NOTES = 500, 3000
_SEND_SECONDS = 2
"""One send should take this long, which is well within a lease.

Two relays that always outlived their leases would repeat each other for ever.
"""
_notes_at_once = dict.fromkeys(Destination, _FIRST_NOTES)
_PAUSE_SECONDS = 0.05
_BACKLOG_SECONDS = 1


class Sink(Protocol):
    """A destination of the outbox, which is either Kafka or Redis."""

    destination: Destination

    def attach(self) -> None:
        """Check that the server belongs to this database, and refill it if it lacks data."""

    def send(self, entries: Sequence[Entry]) -> None:
        """Deliver the current state of whatever these outbox rows refer to."""

    def close(self) -> None:
        """Disconnect from the server."""


def relay(database: Database, sink: Sink, *, wait: bool = False, seconds: float = inf) -> None:
    """Send the oldest rows of the outbox to a sink, unless another relay holds the lease.

    With `wait`, go on until every row written so far has been sent, or `seconds` have passed.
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
                sink.send(lease.entries)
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
    """Size the next lease by how long this one took, since rows differ a hundredfold in cost."""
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
        """Attach every sink, and refuse a server that belongs to another database.

        An unreachable server only causes a warning, and is brought up to date when it is back.
        """
        for sink in self.sinks:
            _warn_if_unreachable(sink.attach)

    def flush(self, seconds: float = inf) -> None:
        """Send all that is in the outbox, for at most `seconds` for each sink."""
        for sink in self.sinks:
            _warn_if_unreachable(partial(relay, self._database, sink, wait=True, seconds=seconds))

    def keep_relaying(self) -> None:
        """Relay in the background for as long as the process lasts."""
        for sink in self.sinks:
            Thread(target=self._relay_for_ever, args=[sink], daemon=True).start()

    def backlog(self) -> int:
        """Return about how many records wait in Kafka for the workers."""
        measured, waiting = self._backlog
        if self.broker and time.monotonic() - measured > _BACKLOG_SECONDS:
            from ..kafka.topics import Topic

            waiting = sum(self.broker.lags(Topic.REVIEWS).values())
            self._backlog = (time.monotonic(), waiting)
        return waiting

    def close(self) -> None:
        """Disconnect every sink."""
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


def _warn_if_unreachable(work: Callable[[], None]) -> None:
    try:
        work()
    except UnavailableError as error:
        log.warning("%s A worker or a server will tell it of the changes.", error)
