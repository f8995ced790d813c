"""The stages, called directly, so that they can be made to fail at an exact point."""

import json

import pytest
import redis

from aspectstream.models.errors import UserError
from aspectstream.models.tagger.taggers import Taggers
from aspectstream.processors import contribution, reviews
from aspectstream.processors.store.interface import StoreError
from aspectstream.processors.tagging import Tagging
from aspectstream.streams.cluster.dead_letters import dead_letters
from aspectstream.streams.cluster.relay import relay
from aspectstream.streams.cluster.stages import ApplyStage, TagStage
from aspectstream.streams.cluster.store import MovedError
from aspectstream.streams.cluster.topics import Topic

pytestmark = pytest.mark.cluster

ROWS = [{"review_id": f"r{n}", "product_id": "p", "text": "The sound is good."} for n in range(9)]


def tag(rig):
    TagStage(rig.cluster, Taggers(())).process(rig.records(Topic.REVIEWS))


def apply(rig):
    stage = ApplyStage(rig.store)
    stage.positions = rig.store.positions()
    records = rig.records(Topic.TAGGED)
    stage.process(
        [each for each in records if each.offset >= stage.positions.get(each.partition, 0)]
    )
    relay(rig.broker, rig.store)


def test_a_redelivery_is_the_very_same_version(rig):
    rig.produce([{"text": "No id, no date."}])
    tag(rig)
    tag(rig)
    first, again = rig.records(Topic.TAGGED)
    assert (first.key, first.value) == (again.key, again.value)
    [arrived] = rig.records(Topic.REVIEWS)
    assert reviews.decode(first.value).created_at.timestamp() == arrived.timestamp // 1000


def test_a_review_without_an_id_takes_the_key_or_else_its_position(rig):
    rig.produce([{"text": "Good"}] * 4, keys=["order-7", b"\x00\x00\x00\x2a", None, None])
    rig.produce([{"review_id": "own", "text": "Good"}], keys=["product-1"])
    tag(rig)
    apply(rig)
    ids = {row["review_id"] for row in rig.export("reviews")}
    assert len(ids) == 5 and ids > {"order-7", "0000002a", "own"}


def test_a_record_that_makes_tagging_raise_is_kept_and_can_be_replayed(rig, monkeypatch):
    real = Tagging.process

    def faulty(self, batch):
        return real(self, [review for review in batch if 1 / (review.review_id != "r4")])

    rig.produce(ROWS)
    with monkeypatch.context() as patch:
        patch.setattr(Tagging, "process", faulty)
        tag(rig)
    apply(rig)
    [letter] = dead_letters(rig.store)
    assert json.loads(letter.original) == ROWS[4] and "ZeroDivisionError" in letter.reason
    assert rig.stored() == 8

    rig.run("dead", "replay")
    tag(rig)
    apply(rig)
    assert rig.stored() == 9


def test_a_record_that_makes_applying_raise_is_kept_and_can_be_replayed(rig, monkeypatch):
    real = contribution.add

    def faulty(change, review):
        real(change, review)
        assert review.review_id != "r4"

    rig.produce(ROWS)
    rig.produce([b"not a tagged review"], ["stray"], Topic.TAGGED)
    tag(rig)
    with monkeypatch.context() as patch:
        patch.setattr(contribution, "add", faulty)
        apply(rig)
    assert rig.stored() == 8 and len(rig.latest(Topic.DEAD)) == 2

    rig.run("dead", "replay")
    assert rig.stored() == 9
    assert list(rig.latest(Topic.DEAD).values()) == [b"not a tagged review"]


def test_an_outage_makes_no_dead_letters(rig, monkeypatch):
    def away(*_):
        raise StoreError("away")

    rig.produce(ROWS)
    monkeypatch.setattr(Tagging, "process", away)
    with pytest.raises(StoreError):
        tag(rig)
    assert not list(dead_letters(rig.store))


def test_a_worker_that_was_overtaken_cannot_commit(rig):
    rig.produce(ROWS)
    tag(rig)
    apply(rig)
    with pytest.raises(MovedError):
        ApplyStage(rig.store).process(rig.records(Topic.TAGGED))


def test_a_crash_between_an_edit_and_its_tombstone_loses_no_tombstone(rig):
    rig.produce([ROWS[0], ROWS[0] | {"text": "Changed my mind."}], keys=["r0", "r0"])
    tag(rig)
    ApplyStage(rig.store).process(rig.records(Topic.TAGGED))
    assert len(rig.latest(Topic.TAGGED)) == 2

    relay(rig.broker, rig.store)
    [left] = rig.latest(Topic.TAGGED).values()
    assert reviews.decode(left).text == "Changed my mind."


def test_a_full_redis_takes_nothing_and_one_that_evicts_is_refused(rig_on_own_redis, own_redis):
    rig = rig_on_own_redis
    rig.produce(ROWS)
    tag(rig)
    with redis.Redis.from_url(own_redis.url) as client:
        client.config_set("maxmemory", 1)
        with pytest.raises(StoreError, match="maxmemory"):
            apply(rig)
        assert (rig.stored(), rig.store.positions()) == (0, {})
        rig.store.refuse_eviction()

        client.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
        with pytest.raises(UserError, match="noeviction"):
            rig.store.refuse_eviction()
    apply(rig)
    assert rig.stored() == len(ROWS)
