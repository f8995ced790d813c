"""Whatever goes wrong on the way, a cluster's exports equal those of the embedded run."""

import random
import signal
import time
from itertools import cycle

import pytest
from kafka_clients import create_topic, delete_topic
from rig import frozen, review, slices, until, write_lines
from servers import Postgres, execute, running

from aspectstream.processors.decoding.limits import MAX_CATEGORIES
from aspectstream.streams.kafka.topics import Topic

pytestmark = pytest.mark.cluster


def produce(rig, rows):
    rig.produce(rows, [row["review_id"] for row in rows])


def produce_until_busy(rig, rows):
    """Returns when a worker has begun on these rows."""
    before = rig.stored()
    produce(rig, rows)
    until(lambda: rig.stored() > before, "tagging to begin")


def assert_whole(rig, stream):
    rig.settle()
    assert rig.exports() == stream.exports
    assert not rig.letters()
    rig.check_outputs()


def share_the_partitions(rig, workers, parts):
    """Feed them until each has stored something."""

    def all_are_working():
        produce(rig, next(parts))
        rig.settle()
        return all(worker.metric("records_total", stage="tag") for worker in workers)

    for worker in workers:
        worker.ready()
    until(all_are_working, "each worker to take its share")


def test_workers_killed_at_random_moments(rig, stream):
    moments = random.Random(3)
    rig.run("lexicon", "publish", stream.lexicon)
    left_undone = []
    for rows in slices(stream.rows, 2):
        worker = rig.start().ready()
        produce_until_busy(rig, rows)
        time.sleep(moments.uniform(0, 0.05))
        worker.kill()
        left_undone.append(rig.stored() < len(stream.rows) and rig.lag())
    rig.start()

    assert any(left_undone)
    assert_whole(rig, stream)


def test_a_worker_joins_and_another_leaves_and_every_record_comes_twice(rig, stream):
    rig.run("lexicon", "publish", stream.lexicon)
    parts = iter(slices(stream.rows, 40))
    first = rig.start()
    share_the_partitions(rig, [first, rig.start()], parts)
    produce_until_busy(rig, [row for rows in parts for row in rows])
    first.stop()
    rig.produce(stream.rows)

    assert_whole(rig, stream)
    assert len(rig.records(Topic.TAGGED)) == len(stream.rows), "nothing is published twice"


def test_the_limit_on_categories_holds_with_two_workers_and_deletions_pass_it(make_rig):
    rig = make_rig(redis=None)
    workers = [rig.start(), rig.start()]
    share_the_partitions(rig, workers, cycle([[review(f"first-{n}") for n in range(20)]]))
    produce(rig, [review(f"r{n}", category=f"order-{n}") for n in range(MAX_CATEGORIES + 200)])
    rig.settle()
    rig.produce([None, {"review_id": "first-1", "deleted": True}], ["first-0", "first-1"])
    rig.settle()

    stored = dict(execute(rig.settings.database, "SELECT review_id, category FROM reviews"))
    assert len(set(stored.values())) == MAX_CATEGORIES
    assert stored.keys().isdisjoint({"first-0", "first-1"})
    assert ["is new" in letter.reason for letter in rig.letters()] == [True] * 201


def test_a_worker_frozen_with_the_write_lock_and_a_lease_wakes_after_a_rebalance(rig, stream):
    holds_both = """
        SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid), destinations
        WHERE locktype = 'advisory' AND granted AND datname = current_database()
          AND wait_event_type = 'Client' AND name = 'kafka' AND relay IS NOT NULL
    """
    rig.run("lexicon", "publish", stream.lexicon)
    sleeper, parts = rig.start().ready(), cycle(slices(stream.rows, 7))
    drafts = (
        [row | {"text": f"The cable is draft {n}."} for row in next(parts)] for n in range(10**6)
    )

    def is_caught():
        if rig.lag() < 500:
            produce(rig, next(drafts))
        sleeper.process.send_signal(signal.SIGSTOP)
        time.sleep(0.1)
        if not (caught := execute(rig.settings.database, holds_both)):
            sleeper.process.send_signal(signal.SIGCONT)
        return caught

    until(is_caught, "the worker to be frozen at the worst moment")
    produce(rig, stream.rows)
    successor = rig.start()
    assert_whole(rig, stream)

    sleeper.process.send_signal(signal.SIGCONT)
    successor.stop()
    produce(rig, stream.rows[:30])
    assert_whole(rig, stream)
    sleeper.stop()


def test_a_broker_restart(make_rig, own_kafka, stream):
    rig = make_rig(kafka=own_kafka.address)
    before, posted, after = slices(stream.rows, 3)
    rig.run("lexicon", "publish", stream.lexicon)
    worker, server = rig.start(), rig.start("serve")
    server.ready()
    produce_until_busy(rig, before)
    own_kafka.kill()
    try:
        assert server.http.post("/v1/reviews", json=posted).json()["accepted"] == len(posted)
        assert rig.export("aspects"), "reading needs no broker"
        until(lambda: worker.metric("retries_total"), "the worker to miss the broker")
    finally:
        own_kafka.start()
    produce(rig, after)

    assert_whole(rig, stream)
    worker.stop()


def test_one_of_three_brokers_freezes_and_is_then_lost(make_rig, three_brokers, stream, tmp_path):
    rig, victim = make_rig(kafka=three_brokers.address), three_brokers.brokers[2]
    before, posted, during, after = slices(stream.rows, 4)
    rig.run("lexicon", "publish", stream.lexicon)
    worker, server = rig.start(), rig.start("serve")
    server.ready()
    produce_until_busy(rig, before)
    with frozen(victim):
        for rows in slices(posted, 5):
            assert server.http.post("/v1/reviews", json=rows).json()["accepted"] == len(rows)
        rig.run("send", write_lines(tmp_path / "during.jsonl", during))
        rig.settle()
        victim.kill()
    try:
        produce(rig, after)
        assert_whole(rig, stream)
        worker.stop()
    finally:
        victim.start()


def test_postgresql_crashes_and_then_refuses_writes(make_rig, stream, tmp_path):
    def set_read_only(value):
        execute(postgres.url, f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        execute(postgres.url, "SELECT pg_reload_conf()")

    before, while_down, while_read_only = slices(stream.rows, 3)
    with running(Postgres, tmp_path / "postgres", options=["-F"]) as postgres:
        rig = make_rig(database=postgres.url)
        rig.run("lexicon", "publish", stream.lexicon)
        worker, server = rig.start("worker", "--stall-seconds", 1), rig.start("serve")
        server.ready()
        produce_until_busy(rig, before)
        postgres.kill()
        produce(rig, while_down)
        until(lambda: worker.status("/healthz") == 503, "lag without progress to fail liveness")
        assert worker.status("/readyz") == server.status("/readyz") == 503
        assert worker.metric("store_up") == 0
        assert rig.lag() >= len(while_down), "nothing is acknowledged meanwhile"
        postgres.start()
        rig.settle()
        until(lambda: worker.status("/healthz") == 200, "liveness to return")

        set_read_only("on")
        until(lambda: worker.status("/readyz") == server.status("/readyz") == 503, "no readiness")
        retries = worker.metric("retries_total")
        produce(rig, while_read_only)
        until(lambda: worker.metric("retries_total") > retries, "the worker to be refused")
        assert server.http.post("/v1/reviews", json=review("refused")).status_code == 503
        assert server.status("/v1/reviews") == 200
        set_read_only("off")

        assert_whole(rig, stream)
        server.ready().stop()
        worker.ready().stop()


def test_an_input_topic_that_is_made_again_is_read_from_its_start(make_rig):
    rig = make_rig(partitions=1)
    hosts, name = rig.settings.kafka, rig.broker.name(Topic.REVIEWS)

    def fill_anew(count):
        """With older timestamps than before, as when a shop replays its history."""
        rows = [review(f"r{n}", f"One of {count}.") for n in range(count)]
        delete_topic(hosts, name)
        create_topic(hosts, name, config=[("retention.ms", "-1")])
        rig.produce(rows, times=[1_700_000_000_000 - count] * count)

    def is_read(count):
        return sum(row["text"] == f"One of {count}." for row in rig.export("reviews")) == count

    worker = rig.start().ready()
    for count in (20, 30, 5):
        fill_anew(count)
        until(lambda count=count: is_read(count), f"{count} reviews")
    worker.stop()
    fill_anew(40)
    rig.start()
    until(lambda: is_read(40), "the topic that was made while no worker ran")
