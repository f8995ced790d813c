"""A cluster that 0.1.0 wrote moves into a database, and new workers carry on where it stopped.

The dump has its Redis keys, its topics' records and its groups' offsets, with bytes as Latin-1.
Its workers were stopped with records queued, tagged but not committed, and tagged but not applied.
"""

import asyncio
import json
import lzma
from operator import itemgetter
from pathlib import Path

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from rig import EXPORTS, until

from aspectstream.models.errors import UserError
from aspectstream.models.tagger.card import BUNDLED, Card
from aspectstream.processors.ingest.erased import erased_among
from aspectstream.streams.kafka.topics import INPUTS, Topic
from aspectstream.streams.runtime.format_1 import cluster

pytestmark = pytest.mark.cluster

DUMP = Path(__file__).parents[1] / "released" / "0.1.0" / "cluster.json.xz"
TAGS = ("model", "polarity", "refined_rating", "mentions")
TODAYS_TAGGER = Card.load(BUNDLED / "en").label


@pytest.fixture(scope="module")
def dump():
    return json.loads(lzma.decompress(DUMP.read_bytes()))


def raw(text):
    return None if text is None else text.encode("latin-1")


def restore(rig, dump, with_redis=True):
    asyncio.run(restore_topics(rig.settings, dump))
    until(lambda: rig.broker.committed(Topic.FEEDBACK), "the offsets")
    if with_redis:
        with rig.redis.pipeline(transaction=False) as commands:
            for name, value in dump["redis"].items():
                key = f"aspectstream:{rig.settings.prefix}:".encode() + raw(name)
                if isinstance(value, dict):
                    commands.hset(key, mapping={raw(at): raw(each) for at, each in value.items()})
                else:
                    commands.zadd(key, dict.fromkeys(map(raw, value), 0))
            commands.execute()
    return rig


async def restore_topics(settings, dump):
    hosts, prefix = {"bootstrap_servers": settings.kafka}, settings.prefix
    admin = AIOKafkaAdminClient(**hosts)
    await admin.start()
    # The records keep their first timestamps, which must not expire them.
    configs = {topic: {"cleanup.policy": "compact"} for topic in dump["topics"]}
    configs |= {topic: {"retention.ms": "-1"} for topic in INPUTS}
    await admin.create_topics(
        [
            NewTopic(prefix + topic, len(partitions), 1, topic_configs=configs[topic])
            for topic, partitions in dump["topics"].items()
        ]
    )
    await admin.close()
    async with AIOKafkaProducer(**hosts, enable_idempotence=True) as producer:
        sent = [
            await producer.send(
                prefix + topic, raw(value), raw(key), number, at, [(h, raw(v)) for h, v in headers]
            )
            for topic, partitions in dump["topics"].items()
            for number, records in enumerate(partitions)
            for key, value, at, headers in records
        ]
        await asyncio.gather(*sent)
    for topic, offsets in dump["offsets"].items():
        own = {TopicPartition(prefix + topic, int(at)): offset for at, offset in offsets.items()}
        group = {"group_id": f"aspectstream.{prefix}{topic}", "enable_auto_commit": False}
        async with AIOKafkaConsumer(**hosts, **group) as consumer:
            consumer.assign(list(own))
            await consumer.commit(own)


def reviews_in(released):
    """By id, as they are exported today. Their tagger read no clauses."""
    return {
        row["review_id"]: row | {"mentions": [m | {"clause": None} for m in row["mentions"]]}
        for row in released["reviews"]
    }


def assert_exports_equal(rig, released):
    expected = released | {"profiles": sorted(released["profiles"], key=itemgetter("user_id"))}
    expected["reviews"] = list(reviews_in(released).values())
    for kind in (*EXPORTS, "alerts"):
        assert_exported(rig, kind, expected[kind])


def assert_exported(rig, kind, expected):
    """Alerts and weeks have gained fields, and an alert's figures now lose a deleted review."""
    rows = rig.export(kind)
    if kind == "alerts":
        assert [(row["count"], row["out_of"]) for row in rows] == [(8, 22), (5, 5)]
        figures = ("count", "out_of", "message")
        expected = [{name: row[name] for name in row if name not in figures} for row in expected]
    if kind in ("alerts", "weekly"):
        rows = [{name: row[name] for name in expected[0]} for row in rows]
    assert expected and rows == expected, kind


def assert_same_reviews(rig, released):
    """A review has the tags that the release gave it, unless today's tagger has read it."""
    expected, found = reviews_in(released), rig.reviews()
    assert found.keys() == expected.keys()
    for at, row in found.items():
        tags = {} if row["model"] == expected[at]["model"] else dict.fromkeys(TAGS)
        assert row | tags == expected[at] | tags


def interrupted_after(step):
    def interrupted(*arguments):
        step(*arguments)
        raise InterruptedError

    return interrupted


def redis_keys(rig):
    return set(rig.redis.scan_iter(f"aspectstream:{rig.settings.prefix}:*", 1000))


@pytest.mark.parametrize("with_redis", [True, False], ids=["from Redis", "from the topics alone"])
def test_a_cluster_moves_whole_and_a_new_worker_finishes_its_queue(rig, dump, with_redis):
    restore(rig, dump, with_redis)
    neighbour = f"aspectstream:{rig.settings.prefix}other:documents:reviews"
    rig.redis.hset(neighbour, "r1", "{}")
    rig.run("migrate")
    assert_exports_equal(rig, dump["exports"])
    letters = [(each.id, each.original.decode(), each.is_feedback) for each in rig.letters()]
    assert letters == [
        (e["id"], e["original"], "feedback" in e["id"]) for e in dump["dead_letters"]
    ]
    assert not redis_keys(rig) and rig.redis.exists(neighbour)
    assert not any(map(rig.latest, (Topic.TAGGED, Topic.PROFILES, "state")))
    assert list(rig.latest(Topic.LEXICONS)) == ["headphones/en/1"]

    queued = sum(map(rig.lag, INPUTS))
    worker = rig.start().ready()
    rig.settle()
    assert worker.metric("records_total") == queued == 7
    assert_same_reviews(rig, dump["exports_after_the_queue"])
    assert_exported(rig, "alerts", dump["exports_after_the_queue"]["alerts"])
    assert {row["model"] for row in rig.reviews().values()} == {"en@1", TODAYS_TAGGER}
    assert rig.reviews()["twice"]["text"].startswith("The second version")
    assert rig.latest(Topic.TAGGED).keys() == rig.reviews().keys()

    retrainer = rig.start("retrainer")
    until(lambda: all(r["model"] == TODAYS_TAGGER for r in rig.reviews().values()), "a new reading")
    retrainer.kill()
    rig.settle()
    assert {json.loads(row)["model"] for row in rig.latest(Topic.TAGGED).values()} == {
        TODAYS_TAGGER
    }
    corrected = reviews_in(dump["exports_after_the_queue"]).items()
    corrected = {at: row["corrections"] for at, row in corrected if "corrections" in row}
    assert corrected and all(rig.reviews()[at]["corrections"] == n for at, n in corrected.items())

    rig.run("migrate")
    assert rig.latest(Topic.TAGGED).keys() == rig.reviews().keys()
    assert "late" in rig.latest(Topic.PROFILES) and "late" in rig.served("profile")
    rig.run("erase", "late")
    rig.settle()
    assert "late" not in rig.latest(Topic.PROFILES)
    assert not any(b'"late"' in value for value in rig.latest(Topic.TAGGED).values())
    worker.stop()


@pytest.mark.parametrize("with_redis", [True, False], ids=["from Redis", "from the topics alone"])
def test_a_migration_that_fails_at_each_step_in_turn_still_finishes(
    make_rig, dump, monkeypatch, with_redis
):
    rig = restore(make_rig(database=None), dump, with_redis)
    steps = [
        (cluster, "import_documents"),
        (cluster, "_copy"),
        (cluster.Broker, "send"),
        (cluster.Publisher, "adopt"),
        (cluster, "_adopt_topics"),
    ]
    for owner, name in steps:
        with monkeypatch.context() as patched, pytest.raises(InterruptedError):
            patched.setattr(owner, name, interrupted_after(getattr(owner, name)))
            cluster.migrate_cluster(rig.settings)
        assert cluster.has_cluster_state(rig.settings)
        if name == "send":
            with pytest.raises(UserError, match="another database"):
                cluster.migrate_cluster(make_rig().settings)
    rig.run("migrate")
    assert_exports_equal(rig, dump["exports"])
    assert not redis_keys(rig) and not rig.latest(Topic.TAGGED) and not rig.latest("state")


def test_an_erasure_that_redis_has_lost_is_taken_from_the_topics(rig, dump):
    restore(rig, dump)
    assert rig.redis.delete(f"aspectstream:{rig.settings.prefix}:documents:erased")
    rig.run("migrate")
    assert rig.query(erased_among, ["u128", "u001"]) == {"u128"}


def test_it_refuses_a_cluster_that_is_running_or_a_database_in_use(
    rig, dump, monkeypatch, make_lexicon
):
    restore(rig, dump)
    keys, import_documents = redis_keys(rig), cluster.import_documents

    def overtaken(*arguments):
        rig.produce([{"late": True}], ["profile"], Topic.PROFILES)
        import_documents(*arguments)

    monkeypatch.setattr(cluster, "import_documents", overtaken)
    with pytest.raises(UserError, match="still writing"):
        rig.run("migrate")
    assert rig.stored() == 0
    rig.flags, flags = ["--database", rig.settings.database], rig.flags
    rig.run("lexicon", "publish", make_lexicon("amps"))
    rig.flags = flags
    with pytest.raises(UserError, match="cannot be merged"):
        rig.run("migrate")
    assert redis_keys(rig) == keys and len(rig.latest("state")) > 1


@pytest.mark.parametrize("with_redis", [True, False], ids=["Redis is old", "only the topics are"])
def test_a_cluster_started_the_old_way_is_told_to_migrate(make_rig, dump, with_redis):
    rig = restore(make_rig(database=None), dump, with_redis)
    with pytest.raises(UserError, match="`aspectstream migrate"):
        rig.export("reviews")
    for role in [rig.start("worker"), rig.start("serve")]:
        assert "`aspectstream migrate" in role.refusal()
    with pytest.raises(UserError, match="`aspectstream migrate"):
        rig.export("reviews")
    rig.run("migrate")
    assert rig.stored() == len(dump["exports"]["reviews"])
