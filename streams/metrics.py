"""The Prometheus metrics that servers, workers and the retrainer report.

No label takes its values from reviews, except the names of the largest corpora, so the number of
series is bounded.
"""

import collections
from collections.abc import Iterable, Iterator
from itertools import islice

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from ..models.errors import UnavailableError
from ..processors import corpora, outbox, times
from ..processors.corpora import Corpus
from ..processors.database.engine import Database
from ..processors.feedback.learning import learner_statuses
from ..processors.ingest.admit import Status
from ..processors.ingest.store import Ingested
from ..processors.queries import totals
from ..processors.queries.selection import Selection

MOST_CORPORA = 50

RECORDS = Counter("aspectstream_records", "Records that a stage has finished with.", ["stage"])
DEAD_LETTERS = Counter("aspectstream_dead_letters", "Records that could not be used.", ["stage"])
RETRIES = Counter("aspectstream_retries", "Attempts that failed because a server was down.")
LAG = Gauge("aspectstream_consumer_lag", "Records that no worker has finished with.", ["stage"])
_LATENCY = Histogram(
    "aspectstream_latency_seconds",
    "From a review's arrival until it is counted.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600),
)
_REVIEWS = Counter("aspectstream_reviews", "New and edited reviews counted.", ["polarity"])
_MENTIONS = Counter("aspectstream_mentions", "Mentions in those reviews.", ["polarity"])
_IGNORED = {
    Status.STALE: Counter("aspectstream_stale_records", "Ignored, as a later version is stored."),
    Status.WITHHELD: Counter(
        "aspectstream_withheld_records", "Ignored, as the review is deleted or its user erased."
    ),
}

_BY_CORPUS = {
    "stored_reviews": "Reviews in the database.",
    "lexicon_version": "The live lexicon's version, or 0.",
    "lexicon_coverage": "The share of explicit mentions that have an aspect.",
    "updating": "1 while the stored tags are being brought up to a new version.",
    "sentiment_version": "The live online weights' version, or 0.",
    "sentiment_scored": "Corrections scored before they were learnt from.",
    "sentiment_accuracy": "The share of the last thousand corrections predicted correctly.",
    "sentiment_drifts": "Changes detected in that share.",
    "sentiment_withheld": "1 if the newest weights are unpublished because they do worse.",
}


def count(ingested: Ingested, arrivals: Iterable[int]) -> None:
    """Count a batch that has just been committed, whose records arrived at these times."""
    reviews = ingested.changed
    whole = collections.Counter(review.polarity for review in reviews if not review.deleted)
    parts = collections.Counter(each.polarity for review in reviews for each in review.mentions)
    for metric, counted in ((_REVIEWS, whole), (_MENTIONS, parts)):
        for polarity, number in counted.items():
            metric.labels(polarity).inc(number)
    for admission in ingested.admissions:
        if admission.status in _IGNORED:
            _IGNORED[admission.status].inc()
    now = times.now()
    for arrived in arrivals:
        _LATENCY.observe(max(0, now - arrived) / times.SECOND)


class _DatabaseCollector(Collector):
    """Gauges that are read from the database at each scrape, so every process agrees."""

    database: Database | None = None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        if self.database is None:
            return
        families = {
            name: GaugeMetricFamily(
                f"aspectstream_{name}", description, labels=("category", "language")
            )
            for name, description in _BY_CORPUS.items()
        }
        usable = True
        try:
            with self.database.read() as db:
                for name, corpus, value in _figures(db):
                    families[name].add_metric((corpus.category, corpus.language), value)
                waiting = outbox.waiting(db)
            description = "Changes that Kafka or Redis is yet to be told of."
            yield GaugeMetricFamily("aspectstream_outbox_commits", description, waiting)
        except UnavailableError:
            usable = False
        yield GaugeMetricFamily("aspectstream_store_up", "1 if the database can be read.", usable)
        yield from families.values()


def _figures(db: Connection) -> Iterator[tuple[str, Corpus, float]]:
    learners = learner_statuses(db)
    for corpus, reviews in islice(corpora.in_use(db).items(), MOST_CORPORA):
        yield "stored_reviews", corpus, reviews
        yield "lexicon_version", corpus, corpus.lexicon_version
        yield "updating", corpus, corpus.updating
        if (share := totals.coverage(Selection(db, (corpus,)))) is not None:
            yield "lexicon_coverage", corpus, share
        if standing := learners.get(corpus):
            for name in standing.__struct_fields__:
                yield f"sentiment_{name}", corpus, getattr(standing, name)


_database_collector = _DatabaseCollector()
REGISTRY.register(_database_collector)


def watch(database: Database) -> None:
    """Report this database's figures at each scrape, beside the process's own counters."""
    _database_collector.database = database
