"""Edits, deletions, erasures and retention: in the totals, and in what compaction leaves."""

import asyncio
import json
import random

import pytest
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from kafka_clients import add_partitions
from rig import Site, review, until, write_lines

from aspectstream.streams.kafka.producer import partition_of
from aspectstream.streams.kafka.topics import OUTPUTS, Topic

pytestmark = pytest.mark.cluster


def hasten_compaction(rig):
    eager = {"cleanup.policy": "compact", "segment.ms": "50", "min.cleanable.dirty.ratio": "0"}
    names = map(rig.broker.name, OUTPUTS)
    resources = [ConfigResource(ConfigResourceType.TOPIC, name, eager) for name in names]

    async def alter():
        admin = AIOKafkaAdminClient(bootstrap_servers=rig.settings.kafka)
        await admin.start()
        [reply] = await admin.alter_configs(resources)
        await admin.close()
        assert not any(code for code, *_ in reply.resources)

    asyncio.run(alter())


def compact(rig):
    """Wait until the broker's cleaner has left only each key's last record, and return those."""

    def is_compact(topic):
        # Only a write closes a segment, and only closed segments are cleaned.
        for partition in rig.broker.ends(topic):
            rig.produce([None], ["nothing"], topic, partition.partition)
        held = [(each.partition, each.key) for each in rig.records(topic) if each.key != b"nothing"]
        return len(held) == len(set(held))

    hasten_compaction(rig)
    until(lambda: all(map(is_compact, OUTPUTS)), "compaction")
    left = (each.value or b"" for topic in OUTPUTS for each in rig.records(topic))
    return b"".join(left).decode(errors="replace")


def as_written(text):
    return json.dumps(text, ensure_ascii=False)[1:-1]


def test_edits_and_tombstones_are_exact_even_when_old_versions_come_again(rig, stream, tmp_path):
    originals = [row | {"updated_at": "2026-09-01T00:00:00Z"} for row in stream.rows[:250]]
    chosen = random.Random(1).sample(originals, 60)
    edit = {"text": "The sound is awful.", "rating": 1, "updated_at": "2026-10-01T00:00:00Z"}
    edits = [row | edit for row in chosen[:30]]
    for each in edits[:10]:
        each["product_id"] = "moved"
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
    rig.produce(edits)
    rig.produce([None] * 15, keys=deleted[:15])
    rig.produce([{"review_id": review_id, "deleted": True} for review_id in deleted[15:]])
    rig.settle()
    assert rig.exports() == expected

    rig.produce(chosen[:30])
    rig.run("send", write_lines(tmp_path / "old-export.jsonl", chosen))
    rig.settle()
    assert rig.exports() == expected
    assert worker.metric("stale_records_total") == 60
    assert worker.metric("withheld_records_total") == 30
    rig.check_outputs()

    worker.stop()
    left = compact(rig)
    assert len(rig.latest(Topic.TAGGED)) == len(originals), "one version or marker for each review"
    assert not any(as_written(row["text"]) in left for row in chosen)


def test_erasure_reaches_dead_letters_and_topics_that_have_gained_partitions(
    rig, headphones, make_lexicon, tmp_path
):
    file = write_lines(tmp_path / "history.jsonl", headphones)
    rig.run("lexicon", "publish", make_lexicon("headphones"))
    rig.run("run", file)
    witness = rig.reviews()[rig.export("alerts")[0]["review_ids"][0]]
    user, (start, end) = witness["user_id"], witness["mentions"][0]["sentence"]
    quote = witness[witness["mentions"][0]["field"]][start:end]
    worker = rig.start()
    theirs = [
        (b'{"user_id": "%s", "text": "cut o' % user.encode(), None),
        (b'\0\0\0\0\x07{"user_id": "%s", "text": "framed"}' % user.encode(), None),
        (b"\0\0\0\0\x07\x08%s\x08Avro" % user.encode(), None),
        (b"keyed by the user", user),
        (b"keyed by their review", witness["review_id"]),
    ]
    others = b'{"user_id": "%s0", "text": "cut o' % user.encode()
    rig.produce([others, *(value for value, _ in theirs)], [None, *(key for _, key in theirs)])
    rig.settle()
    assert len(rig.letters()) == 1 + len(theirs)

    grown = next(n for n in range(4, 20) if partition_of(user, n) != partition_of(user, 3))
    for topic in (Topic.PROFILES, Topic.TAGGED, Topic.DEAD):
        add_partitions(rig.settings.kafka, rig.broker.name(topic), grown)
    rig.run("erase", user)
    rig.produce([review("later", user_id=user), theirs[0][0]])
    rig.run("send", file)
    rig.settle()
    worker.stop()

    assert [letter.original for letter in rig.letters()] == [others]
    assert list(rig.latest(Topic.DEAD).values()) == [others]
    assert user not in {row["user_id"] for row in rig.export("reviews")}
    rig.check_outputs()
    left = compact(rig)
    assert f'"{user}"' not in left and as_written(quote) not in left


def test_dead_letters_are_dropped_once_they_are_old(rig):
    worker = rig.start()
    rig.produce([b"Ann Lee, 5 Elm Street"])
    rig.settle()
    worker.stop()
    assert len(rig.letters()) == len(rig.latest(Topic.DEAD)) == 1

    rig.start("worker", "--keep-rejected-days", 0)
    until(lambda: not rig.letters() and not rig.latest(Topic.DEAD), "the letter to expire")
