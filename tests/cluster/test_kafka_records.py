"""Sending, reading, offsets and consumer groups."""

import asyncio
import random
from contextlib import closing

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.protocol.admin import CreatePartitionsRequest
from kafka_clients import create_topic, eventually, first_records, produce, records
from servers import ask_kafka, free_port

from aspectstream.models.errors import UnavailableError, UserError
from aspectstream.streams.kafka.broker import Outgoing, Topic, header

pytestmark = pytest.mark.cluster


def noise(size):
    """Bytes that gzip cannot shrink."""
    return random.Random(size).randbytes(size)


def test_records_keep_their_order_and_go_where_other_producers_put_them(open_broker, kafka_hosts):
    broker = open_broker()
    broker.create([Topic.TAGGED])
    sent = [Outgoing(f"é{n % 7}", b"%d" % n + b" " * 900, [("n", b"%d" % n)]) for n in range(3000)]

    assert broker.send(Topic.TAGGED, [*sent, Outgoing(b"gone", None, partition=2)]) == []

    read = records(broker, Topic.TAGGED)
    assert [(it.partition, it.value) for it in read if it.key == b"gone"] == [(2, None)]
    for n in range(7):
        own = [it for it in read if it.key == f"é{n}".encode()]
        assert [int(header(it, "n")) for it in own] == list(range(n, 3000, 7))
        theirs = produce(kafka_hosts, broker.name(Topic.TAGGED), [b""], key=own[0].key)
        assert {it.partition for it in own} == {theirs.partition}


def test_only_a_record_that_can_never_fit_is_left_out(open_broker, kafka_hosts):
    broker = open_broker()
    create_topic(kafka_hosts, broker.name(Topic.TAGGED))
    fits_gzipped = Outgoing("k", b'{"term": "sound"},' * 200_000)
    never_fits = Outgoing("k", noise(1_100_000))
    sent = [Outgoing("k", b"first"), fits_gzipped, never_fits, Outgoing("k", b"last")]

    assert broker.send(Topic.TAGGED, sent) == [never_fits]

    values = [it.value for it in records(broker, Topic.TAGGED)]
    assert values == [b"first", fits_gzipped.value, b"last"]


def test_records_that_are_too_large_only_together_get_through(open_broker, kafka_hosts):
    broker = open_broker()
    create_topic(kafka_hosts, broker.name(Topic.DEAD), config=[("max.message.bytes", "5000")])
    sent = [Outgoing("k", noise(size)) for size in (3000, 3001, 6000, 3002, 3003, 10)]

    assert broker.send(Topic.DEAD, sent) == [sent.pop(2)]
    assert [it.value for it in records(broker, Topic.DEAD)] == [it.value for it in sent]


def test_a_record_that_a_topic_finds_invalid_is_not_retried(open_broker):
    broker = open_broker()
    broker.create([Topic.ALERTS])
    with pytest.raises(UserError, match="no key") as refusal:
        broker.send(Topic.ALERTS, [Outgoing(None, b"v")])
    assert not isinstance(refusal.value, UnavailableError)


def test_an_added_partition_is_written_to_and_followed(open_broker, kafka_hosts):
    broker = open_broker()
    broker.create([Topic.ALERTS])
    broker.send(Topic.ALERTS, [Outgoing("k", b"before")])
    with closing(broker.tail(Topic.ALERTS, {})) as tail:
        assert [it.value for it in next(filter(None, tail))] == [b"before"]
        more = CreatePartitionsRequest([(broker.name(Topic.ALERTS), (2, None))], 20_000, False)
        ask_kafka(kafka_hosts, more)
        eventually(lambda: broker.partitions(Topic.ALERTS) == 2)
        broker.send(Topic.ALERTS, [Outgoing("k", b"after", partition=1)])
        assert [it.value for it in next(filter(None, tail))] == [b"after"]


def test_an_open_transaction_is_not_lag_and_an_aborted_one_is_not_read(open_broker, kafka_hosts):
    broker = open_broker(partitions=1)
    broker.create([Topic.REVIEWS])
    broker.send(Topic.REVIEWS, [Outgoing(None, b"plain")] * 2)
    name = broker.name(Topic.REVIEWS)
    [partition] = broker.ends(Topic.REVIEWS)
    assert broker.lags(Topic.REVIEWS) == {partition: 2}

    async def during_a_transaction():
        async with AIOKafkaProducer(bootstrap_servers=kafka_hosts, transactional_id=name) as other:
            await other.begin_transaction()
            await other.send_and_wait(name, b"never committed")
            assert len(await first_records(broker, Topic.REVIEWS, commit=True)) == 2
            assert broker.ends(Topic.REVIEWS) == broker.committed(Topic.REVIEWS) == {partition: 2}
            assert broker.lags(Topic.REVIEWS) == broker.starts(Topic.REVIEWS) == {partition: 0}
            await other.abort_transaction()

    asyncio.run(during_a_transaction())
    eventually(lambda: broker.ends(Topic.REVIEWS) == {partition: 4})
    assert [it.offset for it in records(broker, Topic.REVIEWS, {partition: 1})] == [1]


def test_a_worker_with_another_database_is_refused_by_the_broker(open_broker):
    broker = open_broker(partitions=2)
    broker.create([Topic.REVIEWS])
    broker.send(Topic.REVIEWS, [Outgoing("k", b"v", partition=n) for n in (0, 1)])

    async def join():
        async with broker.consumer(Topic.REVIEWS, "ours") as first:
            first.subscribe([broker.name(Topic.REVIEWS)])
            await first.getone()
            with pytest.raises(UserError, match="different database") as refusal:
                await first_records(broker, Topic.REVIEWS, "theirs")
            assert len(first.assignment()) == 2
            assert len(await first_records(broker, Topic.REVIEWS, "ours")) == 1
        return refusal.value

    refusal = asyncio.run(join())
    assert broker.group(Topic.REVIEWS) in str(refusal)
    assert not isinstance(refusal, UnavailableError)


def test_a_broker_that_is_down_may_be_retried(open_broker):
    broker = open_broker(kafka=f"127.0.0.1:{free_port()}")
    with pytest.raises(UnavailableError, match=broker.settings.kafka):
        broker.send(Topic.ALERTS, [Outgoing("k", b"v")])
    with pytest.raises(UnavailableError, match=broker.settings.kafka):
        asyncio.run(first_records(broker, Topic.REVIEWS))


def test_closing_ends_a_reader(open_broker):
    broker = open_broker()
    broker.create([Topic.ALERTS])
    tail = broker.tail(Topic.ALERTS, {})
    assert next(tail) == []
    broker.close()
    with pytest.raises(UnavailableError, match="closed"):
        next(tail)
