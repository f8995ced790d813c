"""Move a format 1 cluster into a database. If it is interrupted, running it again finishes it.

1. One transaction stores the data, the consumers' positions, and a note that this is done.
2. Redis is sealed against the earlier release.
3. The topics' old records are tombstoned, and then the database adopts the topics.
4. The old keys leave Redis.

Workers refuse to start while the topics are not adopted, or Redis has the old keys.
"""

import logging
from contextlib import ExitStack, closing
from typing import Any
from urllib.parse import quote

from sqlalchemy import Connection, select

from ....models.errors import UnavailableError, UserError
from ....models.iterables import in_lists
from ....processors import corpora, positions
from ....processors.alerts.detection import detect_in_history
from ....processors.database import migrations, properties, schema
from ....processors.database.copying import require_empty
from ....processors.database.engine import Database
from ....processors.positions import Position
from ...kafka.broker import OWNER_HEADER, Broker, Offsets, Outgoing, header
from ...kafka.publishing import Publisher
from ...kafka.topics import INPUTS, OUTPUTS, Topic
from ...redis import has_format_1_state, key_root, reaching_redis, redis_client
from ...settings import Settings
from ...terminal.progress import progress
from ..state import open_database
from .importer import import_documents
from .snapshot import empty_snapshot
from .topics import FORMAT_HEADER, STATE_TOPIC, has_format_1_topics, new_owner, old_broker

log = logging.getLogger(__name__)
_PROGRESS = "format_1_cluster"
"""This property names the cluster that was copied, and says whether its topics are adopted."""
_WHOLE, _MIGRATED = b"1", b"%d" % migrations.FORMAT
"""These are the seal's values in Redis. Format 1 refuses a higher one as a newer release's."""
_OLD_KEYS = ("documents:*", "counter:*", "index:*", "positions", "outbox", "parts", "relay")


def has_cluster_state(settings: Settings) -> bool:
    """Tell whether the settings name a format 1 cluster, or one migrated into their database."""
    if settings.redis and has_format_1_state(settings):
        return True
    if not settings.kafka:
        return False
    with closing(old_broker(settings)) as broker:
        owner = new_owner(broker)
    return _was_copied_into(settings, owner) if owner else has_format_1_topics(settings)


def migrate_cluster(settings: Settings) -> int:
    """Migrate a format 1 cluster, and return the number of reviews that the database holds."""
    if not settings.kafka:
        raise UserError("This Redis is part of a cluster. Name its brokers too, with --kafka.")
    with ExitStack() as stack:
        stack.enter_context(reaching_redis())
        broker = stack.enter_context(closing(old_broker(settings)))
        if not broker.exists(Topic.TAGGED):
            raise UserError(
                f"Redis holds a cluster's state, but Kafka has no topic "
                f"{broker.name(Topic.TAGGED)}. Check --kafka."
            )
        redis: Any = settings.redis and stack.enter_context(redis_client(settings.redis))
        about = key_root(settings) + "about"
        seal = redis.hget(about, "seal") if redis else None
        database = stack.enter_context(open_database(settings, create=True))
        name = f"{broker.cluster_id()}/{settings.prefix}"
        with database.read() as db:
            copied, is_adopted = properties.get(db, _PROGRESS, (None, False))
        if copied != name:
            if seal == _MIGRATED or new_owner(broker):
                raise UserError(
                    "This cluster has been copied into another database. To finish its migration, "
                    "name that one with --database or --state."
                )
            _copy(database, broker, redis if seal == _WHOLE else None, settings, name)
        if seal:
            redis.hset(about, "seal", _MIGRATED)
        if not is_adopted:
            _adopt_topics(database, broker, settings, name)
        if seal:
            for pattern in _OLD_KEYS:
                for keys in in_lists(redis.scan_iter(key_root(settings) + pattern, 1000), 1000):
                    redis.unlink(*keys)
        if redis:
            redis.delete(about)
        with database.read() as db:
            return sum(corpora.sizes(db).values())


def _copy(database: Database, broker: Broker, redis: Any, settings: Settings, name: str) -> None:
    with database.read() as db:
        require_empty(db)
    before = _activity(broker)
    with empty_snapshot() as snapshot:
        with progress("Reading the cluster's state", measured=False):
            applied = None
            if redis:
                applied = snapshot.copy_redis(redis, key_root(settings))
                snapshot.copy_erasures(broker)
            else:
                log.warning("There is no whole state in Redis, so it is read from the topics.")
                snapshot.copy_topics(broker)
            snapshot.apply_log(broker, applied)
            snapshot.restore_offsets()
        with database.write() as db:
            require_empty(db)
            import_documents(db, snapshot, settings)
            for topic in INPUTS:
                done = {at.partition: Position(n) for at, n in broker.committed(topic).items()}
                positions.advance(db, broker.name(topic), {}, done)
            properties.put(db, _PROGRESS, (name, False))
            _require_stopped(broker, before)
    if not redis:
        # The topics hold no detectors. Testing the history again also tells which alerts are open.
        detect_in_history(database)


def _activity(broker: Broker) -> list[Offsets]:
    """Return the offsets that change whenever a process of the earlier release stores something."""
    return [*map(broker.ends, (*OUTPUTS, STATE_TOPIC)), *map(broker.committed, INPUTS)]


def _require_stopped(broker: Broker, before: list[Offsets]) -> None:
    if _activity(broker) != before:
        raise UserError(
            "The earlier release is still writing, so nothing was migrated. Stop its workers, "
            "servers and retrainer, and run this again. Producers may carry on."
        )


def _adopt_topics(database: Database, broker: Broker, settings: Settings, name: str) -> None:
    """Tombstone the old records that no new one will replace, and then claim the topics.

    Otherwise their words would outlive an erasure.
    """
    with database.read() as db:
        owner = [(OWNER_HEADER, properties.get(db, "id").encode())]
        kept = _rewritten_keys(db)
    topics: Any = Topic.TAGGED, *(each for each in OUTPUTS if each != Topic.TAGGED), STATE_TOPIC
    with progress("Clearing the old records", measured=False):
        for topic in topics:
            for records in broker.read(topic):
                old = {
                    (record.key, record.partition)
                    for record in records
                    if record.key and record.value is not None
                    if record.key not in kept.get(topic, ())
                    if topic != STATE_TOPIC or header(record, FORMAT_HEADER)
                }
                broker.send(topic, [Outgoing(key, None, owner, at) for key, at in old])
    with closing(Publisher(database, settings)) as publisher, database.write() as db:
        # With no partitions on record, a removal is sent to all, wherever the key once went.
        publisher.adopt(db, dict.fromkeys(OUTPUTS, 0))
        properties.put(db, _PROGRESS, (name, True))


def _rewritten_keys(db: Connection) -> dict[str, set[bytes]]:
    """Return, by topic, the keys that format 1 and the database both use."""
    keys = {
        Topic.ALERTS: list(db.scalars(select(schema.alerts.c.alert_id))),
        Topic.DEAD: list(db.scalars(select(schema.dead_letters.c.letter_id))),
        Topic.LEXICONS: [
            f"{quote(corpus.category, safe='')}/{corpus.language}/{number}"
            for corpus in corpora.by_key(db).values()
            for number in range(1, corpus.lexicon_version + 1)
        ],
    }
    return {topic: set(map(str.encode, own)) for topic, own in keys.items()}


def _was_copied_into(settings: Settings, owner: str) -> bool:
    try:
        database = open_database(settings, create=False)
    except UnavailableError:
        raise
    except UserError:
        return False
    with database, database.read() as db:
        return bool(properties.get(db, "id") == owner and properties.get(db, _PROGRESS))
