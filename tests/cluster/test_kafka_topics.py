"""Topics are created only on request, never altered, and written to only if they are ours."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import pytest
from kafka_clients import create_topic, own_settings, produce, records, topics

from aspectstream.models.errors import UnavailableError, UserError
from aspectstream.streams.kafka.broker import OWNER_HEADER, ForeignTopicError, Outgoing, Topic
from aspectstream.streams.kafka.topics import OUTPUTS

pytestmark = pytest.mark.cluster


def test_only_create_makes_a_topic_on_a_broker_that_would_do_so_unasked(open_broker, kafka_hosts):
    broker = open_broker()

    async def subscribe():
        async with broker.consumer(Topic.REVIEWS, "db") as consumer:
            consumer.subscribe([broker.name(Topic.REVIEWS)])
            return await consumer.getmany(timeout_ms=500)

    for topic in (Topic.REVIEWS, "state"):
        assert not broker.exists(topic) and broker.partitions(topic) == 0
        assert broker.starts(topic) == broker.ends(topic) == {}
        assert broker.committed(topic) == broker.lags(topic) == {}
        assert list(broker.read(topic)) == []
        assert list(islice(broker.tail(topic, {}), 2)) == [[], []]
    assert broker.holds_reviews()
    assert asyncio.run(subscribe()) == {}
    with pytest.raises(UnavailableError, match="does not exist"):
        broker.send(Topic.TAGGED, [Outgoing("k", b"v")])

    # The controller creates topics in order, so any that was asked for above is there by now.
    assert broker.create([Topic.ALERTS]) == [Topic.ALERTS]
    assert list(topics(kafka_hosts, broker.settings.prefix)) == [broker.name(Topic.ALERTS)]


def test_new_topics_get_our_settings_and_existing_ones_keep_theirs(
    open_broker, kafka_hosts, caplog
):
    broker = open_broker()
    reviews = broker.name(Topic.REVIEWS)
    create_topic(kafka_hosts, reviews)
    produce(kafka_hosts, reviews, [b"old"] * 3, timestamp_ms=int(time.time() - 60 * 86400) * 1000)

    assert broker.create(Topic) == [topic for topic in Topic if topic != Topic.REVIEWS]
    assert broker.create(Topic) == []

    assert own_settings(kafka_hosts, reviews) == {}
    assert len(records(broker, Topic.REVIEWS)) == 3
    assert own_settings(kafka_hosts, broker.name(Topic.TAGGED)) == {
        "cleanup.policy": "compact",
        "max.compaction.lag.ms": "604800000",
        "max.message.bytes": "8388608",
        "min.insync.replicas": "1",
    }
    assert own_settings(kafka_hosts, broker.name(Topic.FEEDBACK))["cleanup.policy"] == "delete"
    assert (broker.partitions(Topic.TAGGED), broker.partitions(Topic.ALERTS)) == (3, 1)
    assert caplog.text.count("replication factor of 1") == 1


def test_of_two_processes_that_create_a_topic_one_is_told_that_it_did(open_broker):
    first = open_broker()
    with ThreadPoolExecutor() as pool:
        made = pool.map(lambda it: it.create(OUTPUTS), [first, open_broker(first.settings)])
        assert sorted(topic for own in made for topic in own) == sorted(OUTPUTS)


def test_more_replicas_than_brokers_are_refused(open_broker):
    with pytest.raises(UserError, match="too few brokers for --replicas 2"):
        open_broker(replicas=2).create([Topic.ALERTS])


@pytest.mark.parametrize("headers", [[], [(OWNER_HEADER, b"another")]])
def test_a_foreign_output_is_refused_before_anything_is_made(open_broker, kafka_hosts, headers):
    broker = open_broker()
    alerts = broker.name(Topic.ALERTS)
    create_topic(kafka_hosts, alerts)
    produce(kafka_hosts, alerts, [b"disk full"], headers=headers)

    with pytest.raises(ForeignTopicError, match=f"{alerts} .* --prefix"):
        broker.claim(OUTPUTS, "db")

    assert list(topics(kafka_hosts, broker.settings.prefix)) == [alerts]
    assert own_settings(kafka_hosts, alerts) == {}


def test_an_output_that_is_unused_or_ours_is_adopted(open_broker, kafka_hosts):
    broker = open_broker()
    create_topic(kafka_hosts, broker.name(Topic.ALERTS))
    assert broker.claim([Topic.ALERTS, Topic.TAGGED], "db") == [Topic.TAGGED]
    broker.send(Topic.TAGGED, [Outgoing("k", None, [(OWNER_HEADER, b"db")])])
    assert broker.claim([Topic.ALERTS, Topic.TAGGED], "db") == []
    assert own_settings(kafka_hosts, broker.name(Topic.ALERTS)) == {}


def test_reviews_are_sent_only_to_a_topic_of_reviews_or_one_that_was_named(
    open_broker, kafka_hosts
):
    broker = open_broker()
    name = broker.name(Topic.REVIEWS)
    broker.claim_input()
    assert broker.exists(Topic.REVIEWS) and broker.holds_reviews()

    produce(kafka_hosts, name, [b'{"pull_request": 7}', b"\xff", b'["text"]'])
    with pytest.raises(ForeignTopicError, match=r"--prefix .* --topic"):
        broker.claim_input()
    assert open_broker(topic=name).holds_reviews()

    produce(kafka_hosts, name, [json.dumps({"text": "Good."}).encode()])
    assert broker.holds_reviews()


def test_a_topic_is_read_by_its_suffix_and_followed_from_before_it_exists(open_broker, kafka_hosts):
    broker = open_broker()
    with closing(broker.tail("state", {})) as tail:
        assert next(tail) == []
        create_topic(kafka_hosts, broker.name("state"))
        produce(kafka_hosts, broker.name("state"), [b"v"])
        assert [record.value for record in next(filter(None, tail))] == [b"v"]
    assert broker.exists("state") and len(records(broker, "state")) == 1


def test_the_input_topic_and_the_groups_can_be_named(open_broker):
    plain = open_broker(kafka="127.0.0.1", prefix="p.")
    assert plain.group(Topic.REVIEWS) == "aspectstream.p.reviews"
    assert plain.group(Topic.FEEDBACK) == "aspectstream.p.feedback"
    named = open_broker(kafka="127.0.0.1", prefix="p.", topic="shop.in", group="g")
    assert (named.name(Topic.REVIEWS), named.name(Topic.TAGGED)) == ("shop.in", "p.reviews.tagged")
    assert (named.group(Topic.REVIEWS), named.group(Topic.FEEDBACK)) == ("g", "g.feedback")
    for topic in ("p.alerts", "two words", ".."):
        with pytest.raises(UserError, match="--topic"):
            open_broker(kafka="127.0.0.1", prefix="p.", topic=topic)
