"""What commands and routes use when they are given --kafka and --redis."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import msgspec

from ...models.errors import UserError
from ...processors import reviews
from ...processors.applying import Applied, apply
from ...processors.events import Review, TaggedReview
from ...processors.store.interface import StoreError
from ..settings import Settings
from .broker import Broker, Offsets
from .inbox import inbox_records
from .log import Origin, log_record
from .mirror import MIRRORS
from .relay import relay
from .store import ClusterStore
from .topics import Topic

logger = logging.getLogger(__name__)
_BACKLOG_SECONDS = 1


class Cluster:
    """Reading needs only Redis, so it goes on while Kafka is away."""

    def __init__(self, settings: Settings) -> None:
        if not (settings.kafka and settings.redis):
            raise UserError("A cluster needs both --kafka HOSTS and --redis URL.")
        self.store = ClusterStore(settings.redis, settings.prefix)
        self.broker = Broker(settings)
        self._has_topics = False
        self._backlog = (-float("inf"), 0)

    def check(self) -> None:
        """A new cluster is set up here. An empty Redis beside topics in use is refused."""
        if self.store.seal() is None:
            self.broker.create_topics()
            topics = (Topic.TAGGED, *MIRRORS)
            if not any(end for topic in topics for end in self.broker.ends(topic).values()):
                self.store.begin()
        self.store.check()

    def ready_broker(self) -> Broker:
        """The broker, once it is known to hold the topics that this Redis was filled from."""
        if not self._has_topics:
            if not self.broker.exists(Topic.TAGGED):
                raise UserError(
                    f"Redis holds a cluster's state, but Kafka has no topic "
                    f"{self.broker.name(Topic.TAGGED)}. Check --kafka, or choose a new --prefix."
                )
            self.broker.create_topics()
            self._has_topics = True
        return self.broker

    def record(self, tagged: Sequence[TaggedReview], *, live: bool) -> list[Applied]:
        broker = self.ready_broker()
        for review in tagged:
            log_record(review)  # One that Kafka would refuse must not reach the outbox.
        applied = apply(self.store, tagged, live=live)
        relay(broker, self.store)
        return applied

    def record_history(self, batches: Iterable[Sequence[TaggedReview]]) -> Iterator[list[Applied]]:
        """A batch at a time, since Redis answers nobody else during a commit."""
        return (self.record(batch, live=False) for batch in batches)

    def submit(self, reviews: Sequence[Review]) -> None:
        self.ready_broker().send(Topic.REVIEWS, inbox_records(reviews, Origin.LIVE))

    def backlog(self) -> int:
        measured, waiting = self._backlog
        if time.monotonic() - measured > _BACKLOG_SECONDS:
            lags = map(self.ready_broker().lags, (Topic.REVIEWS, Topic.TAGGED))
            waiting = sum(sum(each.values()) for each in lags)
            self._backlog = (time.monotonic(), waiting)
        return waiting

    @contextmanager
    def following(self, listener: Callable[[list[TaggedReview]], None]) -> Iterator[None]:
        stop = threading.Event()
        starts: Offsets = {}
        with suppress(StoreError):
            starts = self.ready_broker().ends(Topic.TAGGED)

        def follow(starts: Offsets) -> None:
            while not stop.is_set():
                try:
                    self._follow(starts or self.broker.ends(Topic.TAGGED), listener, stop)
                except StoreError as error:
                    logger.warning("%s The live feed will resume.", error)
                    starts = {}
                    stop.wait(1)

        thread = threading.Thread(target=follow, args=(starts,), name="following", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def close(self) -> None:
        try:
            if self.store.has_written:
                relay(self.ready_broker(), self.store)
        except UserError as error:
            logger.warning("%s A worker will send Kafka whatever Redis has stored.", error)
        finally:
            self.broker.close()
            self.store.close()

    def _follow(
        self, starts: Offsets, listener: Callable[[list[TaggedReview]], None], stop: threading.Event
    ) -> None:
        for records in self.broker.tail(Topic.TAGGED, starts):
            if stop.is_set():
                return
            tagged = []
            for record in filter(Origin.of, records):
                with suppress(msgspec.DecodeError):
                    tagged.append(reviews.decode(record.value or b""))
            if tagged:
                listener(tagged)


@contextmanager
def connected(settings: Settings) -> Iterator[Cluster]:
    """Like `connect`, for commands that only a cluster has."""
    with closing(Cluster(settings)) as cluster:
        cluster.check()
        yield cluster
