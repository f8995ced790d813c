"""Three brokers, of which one stops answering."""

import asyncio
from contextlib import closing

import pytest
from aiokafka.protocol.metadata import MetadataRequest
from kafka_clients import eventually, first_records, own_settings, records, topics
from rig import frozen
from servers import ask_kafka

from aspectstream.streams.kafka.broker import Outgoing, Topic

pytestmark = pytest.mark.cluster


def test_a_frozen_broker_fails_no_call_and_weakens_no_new_topic(three_brokers, open_broker):
    healthy, _, victim = three_brokers.brokers
    # Told of this broker alone, the client asks it first.
    broker = open_broker(kafka=victim.address, partitions=6)
    eventually(lambda: len(ask_kafka(healthy.address, MetadataRequest([])).brokers) == 3)
    broker.create([Topic.REVIEWS])
    partitions = eventually(lambda: topics(victim.address).get(broker.name(Topic.REVIEWS)))
    assert 3 in {leader for _, _, leader, *_ in partitions}

    def send(value):
        batch = [Outgoing("k", value, partition=n) for n in range(6)]
        assert broker.send(Topic.REVIEWS, batch) == []

    send(b"1")
    with closing(broker.tail(Topic.REVIEWS, {})) as tail:
        followed = next(filter(None, tail))
        with frozen(victim):
            send(b"2")
            send(b"3")
            while len({it.partition for it in followed if it.value == b"3"}) < 6:
                followed += next(tail)

            newcomer = open_broker(kafka=three_brokers.address, prefix=broker.settings.prefix)
            assert newcomer.create([Topic.TAGGED]) == [Topic.TAGGED]
            assert newcomer.send(Topic.TAGGED, [Outgoing("k", b"v")]) == []
            assert min(newcomer.lags(Topic.REVIEWS).values()) >= 3
            assert asyncio.run(first_records(newcomer, Topic.REVIEWS))
            read = records(newcomer, Topic.REVIEWS)

    for partition in range(6):
        values = [it.value for it in read if it.partition == partition]
        assert values == sorted(values) and set(values) == {b"1", b"2", b"3"}
    tagged = broker.name(Topic.TAGGED)
    assert {len(replicas) for _, _, _, replicas, *_ in topics(healthy.address)[tagged]} == {3}
    assert own_settings(healthy.address, tagged)["min.insync.replicas"] == "2"


def test_a_broker_that_was_shut_down_still_gets_its_replicas(three_brokers, open_broker):
    healthy, victim, _ = three_brokers.brokers
    broker = open_broker(kafka=three_brokers.address)
    victim.stop()
    try:
        broker.create([Topic.ALERTS])
    finally:
        victim.start()

    name = broker.name(Topic.ALERTS)
    [(_, _, _, replicas, *_)] = eventually(lambda: topics(healthy.address).get(name))
    assert sorted(replicas) == [1, 2, 3]
    assert own_settings(healthy.address, name)["min.insync.replicas"] == "2"
