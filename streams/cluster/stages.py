"""What a worker does with a batch of each topic's records.

When `process` returns, every record is durable, as its result or as a dead letter. When it raises
`StoreError` it is called again with the same batch, which does no harm.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Protocol

from aiokafka import ConsumerRecord

from ...models.tagger.taggers import Taggers
from ...processors import reviews
from ...processors.applying import apply_within
from ...processors.decoding import BadRecord, CategoryLimit
from ...processors.events import Review, TaggedReview, deletion_marker
from ...processors.people.markers import erased_among
from ...processors.published import LiveVersions
from ...processors.queries.shelves import shelves
from ...processors.sentiment.feedback import correct, decode_feedback
from ...processors.store.interface import Collection, StoreError
from ...processors.store.transaction import Transaction, transact
from ...processors.tagging import Tagging
from .. import metrics
from ..state.arrival import news_in
from . import dead_letters
from .backend import Cluster
from .broker import Outgoing, Records
from .dead_letters import DeadLetter
from .inbox import review_in
from .log import Origin, arrival_headers, arrived_at, log_record
from .relay import relay
from .sparing import letter_for, sparing
from .store import ClusterStore
from .topics import Topic


class Stage(Protocol):
    name: str
    topic: Topic

    def process(self, records: Records) -> None: ...


def _keep(cluster: Cluster, stage: Stage, letters: Sequence[DeadLetter]) -> None:
    if letters:
        transact(cluster.store, lambda transaction: dead_letters.keep(transaction, letters))
        relay(cluster.broker, cluster.store)
        metrics.DEAD_LETTERS.labels(stage.name).inc(len(letters))


class TagStage:
    """From the inbox to the log."""

    name, topic = "tag", Topic.REVIEWS

    def __init__(self, cluster: Cluster, taggers: Taggers) -> None:
        self._cluster = cluster
        self._tagging = Tagging(taggers, LiveVersions(cluster.store))

    def process(self, records: Records) -> None:
        store = self._cluster.store
        categories = CategoryLimit(shelf.category for shelf in shelves(store))
        decoded: dict[int, Review] = {}
        unreadable = []
        for record in records:
            try:
                review = review_in(record)
                categories.admit(review.category)
                decoded[id(record)] = review
            except Exception as error:
                unreadable.append(letter_for(record, error))

        def tag(usable: Records) -> list[Outgoing]:
            tagged = self._tagging.process([decoded[id(record)] for record in usable])
            # The store would refuse an erased user's review. This keeps it out of the log too.
            erased = erased_among(Transaction(store), (review.user_id for review in tagged))
            kept = (deletion_marker(each) if each.user_id in erased else each for each in tagged)
            return list(map(log_record, kept, map(arrival_headers, usable)))

        tagged, untaggable = sparing(tag, [each for each in records if id(each) in decoded])
        self._cluster.broker.send(Topic.TAGGED, tagged)
        _keep(self._cluster, self, unreadable + untaggable)


class ApplyStage:
    """From the log to the store, which also holds how far each partition has been applied."""

    name, topic = "apply", Topic.TAGGED

    def __init__(self, store: ClusterStore, *, replaying: bool = False) -> None:
        self._store = store
        self._replaying = replaying
        self.positions: dict[int, int] = {}
        """By partition, the stored offset that the records to come follow on from."""
        self.history_seen = time.monotonic()

    def process(self, records: Records) -> None:
        ends = {record.partition: record.offset + 1 for record in records}
        moves = {
            partition: (self.positions.get(partition, 0), end) for partition, end in ends.items()
        }
        news = self._apply(records, moves)
        self.positions.update(ends)
        metrics.count(news)
        now = time.time()
        for arrived in filter(None, map(arrived_at, records)):
            metrics.LATENCY.observe(max(0, now - arrived))

    def _apply(self, records: Records, moves: Mapping[int, tuple[int, int]]) -> list[TaggedReview]:
        """Returns the new and edited reviews."""
        versions = [record for record in records if record.value is not None]
        while True:
            (transaction, logged, news), letters = sparing(self._plan, versions)
            dead_letters.keep(transaction, letters)
            if self._store.commit(transaction.change, logged=logged, moves=moves):
                metrics.DEAD_LETTERS.labels(self.name).inc(len(letters))
                return news

    def _plan(self, records: Records) -> tuple[Transaction, list[TaggedReview], list[TaggedReview]]:
        transaction = Transaction(self._store)
        logged: list[TaggedReview] = []
        news = []
        for live, run in groupby(records, self._is_live):
            batch = [reviews.decode(record.value) for record in run]
            logged += batch
            news += news_in(apply_within(transaction, batch, live=live))
            if not live:
                self.history_seen = time.monotonic()
        return transaction, logged, news

    def _is_live(self, record: ConsumerRecord) -> bool:
        return not self._replaying and Origin.of(record) is Origin.LIVE


class FeedbackStage:
    """Corrections fix their reviews here. The retrainer learns from them."""

    name, topic = "feedback", Topic.FEEDBACK

    def __init__(self, cluster: Cluster, taggers: Taggers, stopping: threading.Event) -> None:
        self._cluster = cluster
        self._taggers = taggers
        self._stopping = stopping

    def process(self, records: Records) -> None:
        cluster = self._cluster
        if self._names_an_unknown_review(records):
            self._let_reviews_catch_up()

        def fix(some: Records) -> list[DeadLetter]:
            raw = [record.value or b"" for record in some]
            refusals = correct(cluster.store, cluster.record, self._taggers, raw)
            return [DeadLetter.of(some[position], reason) for position, reason in refusals]

        refused, failed = sparing(fix, records)
        _keep(cluster, self, refused + failed)

    def _names_an_unknown_review(self, records: Records) -> bool:
        ids = []
        for record in records:
            with suppress(BadRecord):
                ids.append(decode_feedback(record.value or b"").review_id.encode(errors="replace"))
        stored = self._cluster.store.get(Collection.REVIEWS, [each.decode() for each in ids])
        return None in stored

    def _let_reviews_catch_up(self) -> None:
        """A correction can overtake its review, which has two topics to pass through."""
        broker = self._cluster.broker
        for topic in (Topic.REVIEWS, Topic.TAGGED):
            ends = broker.ends(topic)
            while any(broker.lags(topic, ends).values()):
                if self._stopping.wait(0.25):
                    raise StoreError("The reviews that a correction may be for are still queued.")
