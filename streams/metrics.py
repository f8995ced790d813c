"""Prometheus metrics. No label takes its values from reviews, bar the fullest shelves' names."""

import collections
from collections.abc import Iterator, Sequence
from itertools import islice

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ..processors import lexicons
from ..processors.events import Shelf, TaggedReview
from ..processors.queries.shelves import coverage, shelves
from ..processors.store.interface import Store, StoreError

MOST_SHELVES = 50

RECORDS = Counter("aspectstream_records", "Records that a stage has finished with.", ["stage"])
DEAD_LETTERS = Counter("aspectstream_dead_letters", "Records that could not be used.", ["stage"])
RETRIES = Counter("aspectstream_retries", "Attempts that failed as Kafka or Redis was away.")
LAG = Gauge("aspectstream_consumer_lag", "Records that no worker has finished with.", ["stage"])
OUTBOX = Gauge("aspectstream_outbox_commits", "Commits to Redis that Kafka is yet to be told of.")
LATENCY = Histogram(
    "aspectstream_latency_seconds",
    "From a review's arrival until it is counted.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600),
)
_REVIEWS = Counter("aspectstream_reviews", "New and edited reviews counted.", ["polarity"])
_MENTIONS = Counter("aspectstream_mentions", "Their mentions.", ["polarity"])

_BY_SHELF = {
    "stored_reviews": "Reviews in the store.",
    "lexicon_version": "The live lexicon's version, or 0.",
    "lexicon_coverage": "The share of explicit mentions that have an aspect.",
    "sentiment_version": "The live online weights' version, or 0.",
    "sentiment_scored": "Corrections scored before they were learnt from.",
    "sentiment_accuracy": "The share of the last thousand corrections that the learner foresaw.",
    "sentiment_drifts": "Changes detected in that share.",
    "sentiment_withheld": "1 if the newest weights are unpublished because they do worse.",
}


def count(reviews: Sequence[TaggedReview]) -> None:
    whole = collections.Counter(review.polarity for review in reviews if not review.deleted)
    parts = collections.Counter(each.polarity for review in reviews for each in review.mentions)
    for metric, counted in ((_REVIEWS, whole), (_MENTIONS, parts)):
        for polarity, number in counted.items():
            metric.labels(polarity).inc(number)


class _Stored(Collector):
    """Read at each scrape, so every process reports the same."""

    store: Store | None = None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        if self.store is None:
            return
        families = {
            name: GaugeMetricFamily(f"aspectstream_{name}", meaning, labels=Shelf._fields)
            for name, meaning in _BY_SHELF.items()
        }
        try:
            for name, shelf, value in _figures(self.store):
                families[name].add_metric(shelf, value)
            usable = True
        except StoreError:
            usable = False
        yield GaugeMetricFamily("aspectstream_store_up", "1 if the store can be used.", usable)
        yield from families.values()


def _figures(store: Store) -> Iterator[tuple[str, Shelf, float]]:
    from ..processors.sentiment.learning import standings

    versions, learners = lexicons.live_versions(store), standings(store)
    sizes = shelves(store)
    sizes |= {shelf: 0 for shelf in versions if shelf not in sizes}
    for shelf, reviews in islice(sizes.items(), MOST_SHELVES):
        yield "stored_reviews", shelf, reviews
        yield "lexicon_version", shelf, versions.get(shelf, 0)
        if (share := coverage(store, shelf)) is not None:
            yield "lexicon_coverage", shelf, share
        if standing := learners.get(shelf):
            for name in standing.__struct_fields__:
                yield f"sentiment_{name}", shelf, getattr(standing, name)


_stored = _Stored()
REGISTRY.register(_stored)


def watch(store: Store) -> None:
    """Report this store's figures too."""
    _stored.store = store
