"""Edits, deletions and erasures: in the totals, in a compacted log, and after a rebuild."""

import asyncio
import json
import random

import pytest
import redis
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from rig import Site, until, write_lines

from aspectstream.processors import lexicons, reviews
from aspectstream.processors.people.erasure import erase
from aspectstream.processors.store.interface import Collection
from aspectstream.processors.store.transaction import transact
from aspectstream.streams.cluster import mirror
from aspectstream.streams.cluster.log import log_record
from aspectstream.streams.cluster.relay import relay
from aspectstream.streams.cluster.topics import Topic
from aspectstream.streams.state.copying import DERIVED

pytestmark = pytest.mark.cluster

COMPACTED = (Topic.TAGGED, Topic.STATE, Topic.PROFILES, Topic.DEAD, Topic.ALERTS)


def hasten_compaction(rig):
    eager = {
        "cleanup.policy": "compact",
        "segment.ms": "50",
        "min.cleanable.dirty.ratio": "0",
        "max.message.bytes": str(16 << 20),
    }
    names = map(rig.broker.name, COMPACTED)
    resources = [ConfigResource(ConfigResourceType.TOPIC, name, eager) for name in names]

    async def alter():
        admin = AIOKafkaAdminClient(bootstrap_servers=rig.settings.kafka)
        await admin.start()
        [reply] = await admin.alter_configs(resources)
        await admin.close()
        assert not any(code for code, *_ in reply.resources)

    asyncio.run(alter())


def compact(rig):
    """Wait until the broker's cleaner has left nothing but each key's last record."""

    def is_compact(topic):
        # Only a write closes a segment, and only closed segments are cleaned.
        for partition in rig.broker.ends(topic):
            rig.produce([None], ["nothing"], topic, partition.partition)
        held = [(each.partition, each.key) for each in rig.records(topic) if each.key != b"nothing"]
        return len(held) == len(set(held))

    hasten_compaction(rig)
    until(lambda: all(map(is_compact, COMPACTED)), "compaction")


def lose_redis(rig):
    with redis.Redis.from_url(rig.settings.redis) as client:
        client.delete(*client.scan_iter(f"aspectstream:{rig.settings.prefix}:*"))


def documents(rig):
    return {kind: dict(rig.store.documents(kind)) for kind in Collection if kind not in DERIVED}


def test_edits_and_tombstones_are_exact_even_when_old_versions_come_again(rig, stream, tmp_path):
    originals = stream.rows[:300]
    chosen = random.Random(1).sample(originals, 60)
    edits = [
        row | {"text": "The sound is awful.", "rating": 1, "updated_at": "2026-01-01T00:00:00Z"}
        for row in chosen[:30]
    ]
    for edit in edits[:10]:
        edit["product_id"] = "moved"
    deleted = [row["review_id"] for row in chosen[30:]]
    final = {row["review_id"]: row for row in originals + edits if row["review_id"] not in deleted}
    embedded = Site(tmp_path / "embedded")
    embedded.run("lexicon", "publish", stream.lexicon)
    embedded.run("run", write_lines(tmp_path / "final.jsonl", final.values()))
    expected = embedded.exports()

    rig.run("lexicon", "publish", stream.lexicon)
    worker = rig.start()
    rig.produce(originals)
    rig.settle()
    old_versions = reviews.load(rig.store, [row["review_id"] for row in chosen])
    rig.produce(edits)
    rig.produce([None] * 15, keys=deleted[:15])
    rig.produce([{"review_id": review_id, "deleted": True} for review_id in deleted[15:]])
    rig.settle()
    assert rig.exports() == expected

    # Once as the shop would send them again, and once as a worker would after a crash.
    rig.produce(chosen)
    rig.broker.send(Topic.TAGGED, list(map(log_record, old_versions)))
    rig.settle()
    assert rig.exports() == expected

    worker.stop()
    compact(rig)
    values = [record.value for record in rig.records(Topic.TAGGED) if record.value]
    assert len(values) == len(originals), "one version or marker for each review"
    texts = {json.loads(value).get("text") for value in values}
    assert texts.isdisjoint(row["text"] for row in chosen)
    lose_redis(rig)
    rig.run("rebuild")
    assert rig.exports() == expected


def test_a_rebuild_restores_what_reviews_alone_cannot(rig, demo_reviews, make_lexicon, tmp_path):
    rows = [json.loads(line) for line in demo_reviews.read_text().splitlines()]
    rig.run("lexicon", "publish", make_lexicon("headphones"))
    worker = rig.start()
    rig.run("send", demo_reviews)
    rig.settle()
    alerts = until(lambda: rig.export("alerts"), "the sample's defect to raise its alert")
    witness, *_ = reviews.load(rig.store, alerts[0]["review_ids"])
    corrected = next(
        review
        for review in reviews.load(rig.store, [row["review_id"] for row in rows])
        if review.user_id != witness.user_id and review.lexicon and review.mentions
    )
    mention = corrected.mentions[0]
    span = {"field": mention.field, "start": mention.start, "end": mention.end}
    rig.produce(
        [{"review_id": corrected.review_id, **span, "polarity": "neutral"}], topic=Topic.FEEDBACK
    )
    rig.produce([b"broken", b'{"user_id": "%s", "text": "cut o' % witness.user_id.encode()])
    rig.settle()
    erase(rig.store, rig.cluster.record, witness.user_id)
    rig.run("lexicon", "rename", "headphones", "battery", "power")
    rig.settle()
    worker.stop()
    before, stored = rig.exports() | {"alerts": rig.export("alerts")}, documents(rig)
    assert len(stored[Collection.CORRECTIONS]) == len(stored[Collection.REJECTED]) == 1

    compact(rig)
    quote = json.dumps(witness.sentence_of(witness.mentions[0]), ensure_ascii=False)[1:-1]
    for topic in COMPACTED:
        left = b"".join(record.value or b"" for record in rig.records(topic)).decode()
        assert f'"{witness.user_id}"' not in left and quote not in left, topic
    for topic in mirror.MIRRORS:
        rig.produce([b"not ours"], ["stray"], topic)
    lose_redis(rig)
    rig.run("rebuild")

    assert rig.exports() | {"alerts": rig.export("alerts")} == before
    assert documents(rig) == stored
    assert list(lexicons.live_versions(rig.store).values()) == [2]
    rig.start()
    rig.run("send", write_lines(tmp_path / "again.jsonl", rows))
    rig.settle()
    assert witness.user_id not in {row.get("user_id") for row in rig.export("reviews")}
    assert not any(quote.encode() in (each.value or b"") for each in rig.records(Topic.TAGGED))


def test_a_large_document_travels_in_parts_and_leaves_none_behind(rig):
    def save(value):
        transact(rig.store, lambda change: change.put(Collection.LEARNERS, "a/b#c\x1fé", value))
        relay(rig.broker, rig.store)

    first, second = (random.Random(seed).randbytes(2 * mirror.PART_BYTES + 1) for seed in (1, 2))
    save(first)
    rig.run("rebuild")
    save(second)
    assert len(rig.latest(Topic.STATE)) == 4, "three parts and their list"
    lose_redis(rig)
    rig.run("rebuild")
    assert dict(rig.store.documents(Collection.LEARNERS)) == {"a/b#c\x1fé": second}
    save(None)
    assert rig.latest(Topic.STATE) == {}


def test_a_relay_that_outlives_its_lease_sends_again(rig):
    transact(rig.store, lambda change: change.put(Collection.LEARNERS, "x", b"old"))
    slow = rig.store.outbox(10)
    transact(rig.store, lambda change: change.put(Collection.LEARNERS, "x", b"new"))
    relay(rig.broker, rig.store)
    mirror.send_documents(rig.broker, rig.store, {(Collection.LEARNERS, "x"): b"old"})
    rig.store.settle(slow)
    relay(rig.broker, rig.store)
    assert rig.latest(Topic.STATE) == {"learners/x": b"new"}
