"""Whatever goes wrong on the way, a cluster's exports equal those of the embedded run."""

import json
import random
import shutil
import time
from contextlib import closing

import pytest
import redis
from rig import Rig, until

from aspectstream.processors.store.interface import StoreError
from aspectstream.streams.cluster.topics import Topic
from aspectstream.streams.settings import Settings

pytestmark = pytest.mark.cluster


def slices(rows, count):
    size = -(-len(rows) // count)
    return [rows[at : at + size] for at in range(0, len(rows), size)]


def produce_until_busy(rig, rows):
    """Returns when a worker has begun on these rows."""
    before = sum(rig.broker.ends(Topic.TAGGED).values())
    rig.produce(rows)
    until(lambda: sum(rig.broker.ends(Topic.TAGGED).values()) > before, "tagging to begin")


def test_a_sent_file_gives_the_embedded_exports(rig, stream):
    rig.run("lexicon", "publish", stream.lexicon)
    worker = rig.start()
    rig.run("send", stream.file)
    rig.settle()

    assert rig.exports() == stream.exports
    assert len(rig.records(Topic.TAGGED)) == len(stream.rows)
    published = rig.latest(Topic.PROFILES)
    assert {user: json.loads(value)["reviews"] for user, value in published.items()} == {
        profile["user_id"]: profile["reviews"] for profile in stream.exports["profiles"]
    }
    worker.stop()


def test_workers_killed_at_random_moments(rig, stream):
    moments = random.Random(3)
    rig.run("lexicon", "publish", stream.lexicon)
    left_undone = []
    for rows in slices(stream.rows, 4):
        worker = rig.start().ready()
        produce_until_busy(rig, rows)
        time.sleep(moments.uniform(0, 0.08))
        worker.kill()
        left_undone.append(rig.lag(Topic.REVIEWS) + rig.lag(Topic.TAGGED))
    rig.start()
    rig.settle()

    assert any(left_undone)
    assert rig.exports() == stream.exports


def test_a_worker_joins_and_another_leaves(rig, stream):
    rig.run("lexicon", "publish", stream.lexicon)
    parts = iter(slices(stream.rows, 40))
    first = rig.start().ready()
    second = rig.start()

    def second_is_working():
        if second.status("/healthz"):
            rig.produce(next(parts))
            rig.settle()
            return all(second.metric("records_total", stage=stage) for stage in ("tag", "apply"))
        return False

    until(second_is_working, "the second worker to take its share")
    produce_until_busy(rig, [row for rows in parts for row in rows])
    first.stop()
    rig.settle()

    assert rig.exports() == stream.exports
    assert len(rig.records(Topic.TAGGED)) == len(stream.rows), "a hand-over repeats nothing"


def test_a_broker_restart(own_kafka, redis_url, stream, tmp_path):
    settings = Settings(kafka=own_kafka.address, redis=redis_url, prefix="restart.", partitions=3)
    before, after = slices(stream.rows, 2)
    with closing(Rig(tmp_path / "cluster", settings)) as rig:
        rig.run("lexicon", "publish", stream.lexicon)
        worker = rig.start().ready()
        produce_until_busy(rig, before)
        own_kafka.kill()
        assert rig.export("aspects") is not None, "reading needs no broker"
        until(lambda: worker.metric("retries_total"), "the worker to miss the broker")
        own_kafka.start()
        rig.produce(after)
        rig.settle()

        assert rig.exports() == stream.exports
        worker.stop()


def test_a_redis_restart(rig_on_own_redis, own_redis, stream):
    rig = rig_on_own_redis
    before, during = slices(stream.rows, 2)
    rig.run("lexicon", "publish", stream.lexicon)
    worker = rig.start("worker", "--stall-seconds", 2).ready()
    produce_until_busy(rig, before)
    own_redis.kill()
    rig.produce(during)
    until(lambda: worker.status("/healthz") == 503, "lag without progress to fail liveness")
    assert worker.status("/readyz") == 503
    assert rig.lag(Topic.REVIEWS) >= len(during), "nothing is acknowledged meanwhile"
    own_redis.start()
    rig.settle()

    assert rig.exports() == stream.exports
    until(lambda: worker.status("/healthz") == 200, "liveness to return")
    worker.stop()


def test_a_redis_that_loses_its_last_writes_catches_up(
    rig_on_own_redis, own_redis, stream, tmp_path
):
    rig, files = rig_on_own_redis, tmp_path / "redis" / "appendonlydir"
    kept, lost = slices(stream.rows, 2)
    rig.run("lexicon", "publish", stream.lexicon)
    rig.start()
    rig.produce(kept)
    rig.settle()
    shutil.copytree(files, tmp_path / "earlier")
    rig.produce(lost)
    rig.settle()
    own_redis.kill()
    shutil.rmtree(files)
    shutil.copytree(tmp_path / "earlier", files)
    own_redis.start()

    until(lambda: rig.stored() == len(stream.rows), "the lost reviews to be applied again")
    assert rig.exports() == stream.exports


def test_every_record_sent_twice(rig, stream):
    rig.run("lexicon", "publish", stream.lexicon)
    rig.start()
    rig.produce(stream.rows)
    rig.produce(stream.rows, keys=[row["review_id"] for row in stream.rows])
    rig.settle()

    assert rig.exports() == stream.exports
    assert len(rig.latest(Topic.TAGGED)) == len(stream.rows)


def test_malformed_records_mixed_in(rig, stream):
    malformed = [
        b"",
        b"not JSON",
        b'{"review_id": "cut", "text": "Go',
        b"\xff\xfe\x00\x01",
        b"[1, 2]",
        b'{"review_id": "empty"}',
        b'{"text": "Fine", "rating": "many"}',
        b'{"text": "Fine", "created_at": "never"}',
        b"[" * 5000,
    ]
    mixed = stream.rows + malformed
    random.Random(5).shuffle(mixed)
    rig.run("lexicon", "publish", stream.lexicon)
    worker = rig.start()
    rig.produce(mixed)
    rig.settle()

    assert rig.exports() == stream.exports
    dead = rig.records(Topic.DEAD)
    assert sorted(record.value for record in dead) == sorted(malformed)
    assert all(dict(record.headers)["reason"] for record in dead)
    assert worker.metric("dead_letters_total") == len(malformed)


def test_a_flushed_redis_is_refused_until_it_is_rebuilt(rig_on_own_redis, own_redis, stream):
    rig = rig_on_own_redis
    before, after = slices(stream.rows, 2)
    rig.run("lexicon", "publish", stream.lexicon)
    worker = rig.start().ready()
    produce_until_busy(rig, before)
    with redis.Redis.from_url(own_redis.url) as client:
        client.flushall()
        rig.produce(after)
        until(lambda: worker.metric("retries_total") > 10, "the worker to notice")
        assert client.keys() == []
    assert "aspectstream rebuild" in worker.log.read_text()
    with pytest.raises(StoreError, match="aspectstream rebuild"):
        rig.export("aspects")
    rig.run("rebuild")
    rig.settle()

    assert rig.exports() == stream.exports
    worker.stop()
