"""Fill Redis afresh from the topics."""

from collections.abc import Callable
from uuid import uuid4

from ...models.errors import UserError
from ...processors.alerts.judging import judge_history
from ...processors.store.interface import SEPARATOR, Collection
from ..state.copying import changes
from .backend import Cluster
from .mirror import MIRRORS, Address, read_documents
from .relay import relay
from .stages import ApplyStage
from .topics import Topic


def rebuild(cluster: Cluster, report: Callable[[float], None] = lambda share: None) -> None:
    """Workers and readers wait until it has ended. If it is interrupted, run it again."""
    broker, store = cluster.broker, cluster.store
    if not broker.exists(Topic.TAGGED):
        raise UserError(
            f"Kafka has no topic {broker.name(Topic.TAGGED)} to rebuild from. "
            "Check --kafka and --prefix. Redis is unchanged."
        )
    broker.create_topics()
    # A Redis that is whole may hold what Kafka has yet to be told, up to the moment it is locked.
    if was_whole := store.is_whole():
        relay(broker, store)
    with store.locked(b"rebuilding " + uuid4().hex.encode()):
        if was_whole:
            relay(broker, store)
        store.empty()
        # Documents come first: applying a review consults corrections and erasures.
        documents: dict[Address, bytes] = {}
        for topic in MIRRORS:
            documents.update(read_documents(broker, store, topic))
        for change in changes((documents | _newest_lexicons(documents)).items()):
            store.restore(change)
        _replay_log(cluster, report)
        judge_history(store)
    relay(broker, store)


def _newest_lexicons(documents: dict[Address, bytes]) -> dict[Address, bytes]:
    """A lexicon and its number go to two topics, and Redis may have been lost between them."""
    newest: dict[str, int] = {}
    for collection, key in documents:
        if collection is Collection.LEXICONS:
            shelf, _, number = key.rpartition(SEPARATOR)
            newest[shelf] = max(newest.get(shelf, 0), int(number))
    return {(Collection.LIVE, shelf): b"%d" % number for shelf, number in newest.items()}


def _replay_log(cluster: Cluster, report: Callable[[float], None]) -> None:
    ends = {at.partition: end for at, end in cluster.broker.ends(Topic.TAGGED).items() if end}
    stage = ApplyStage(cluster.store, replaying=True)
    for records in cluster.broker.read(Topic.TAGGED):
        stage.process(records)
        report(min(1, sum(stage.positions.values()) / max(1, sum(ends.values()))))
