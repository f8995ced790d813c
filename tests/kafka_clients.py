"""What another team, or an operator, does on the brokers that the client layer is tested on."""

import asyncio
import time

from aiokafka import AIOKafkaProducer
from aiokafka.protocol.admin import (
    CreatePartitionsRequest,
    CreateTopicsRequest,
    DeleteTopicsRequest,
    DescribeConfigsRequest,
)
from aiokafka.protocol.metadata import MetadataRequest
from servers import ask_kafka

_TOPIC, _SET_ON_TOPIC = 2, 1


def eventually(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


def topics(address, prefix=""):
    """By name, each partition's `(error, number, leader, replicas, in_sync, offline)`."""
    listed = ask_kafka(address, MetadataRequest(None)).topics
    return {name: partitions for _, name, _, partitions in listed if name.startswith(prefix)}


def create_topic(address, name, partitions=1, config=()):
    request = CreateTopicsRequest([(name, partitions, 1, [], list(config))], 20_000, False)
    assert ask_kafka(address, request).topic_errors[0][1] == 0
    eventually(lambda: name in topics(address))


def delete_topic(address, name):
    assert ask_kafka(address, DeleteTopicsRequest([name], 20_000)).topic_error_codes[0][1] == 0
    eventually(lambda: name not in topics(address))


def add_partitions(address, name, total):
    ask_kafka(address, CreatePartitionsRequest([(name, (total, None))], 20_000, False))
    eventually(lambda: len(topics(address)[name]) == total)


def own_settings(address, name):
    [(code, *_, entries)] = ask_kafka(
        address, DescribeConfigsRequest([(_TOPIC, name, None)])
    ).resources
    assert code == 0
    return {key: value for key, value, _, source, *_ in entries if source == _SET_ON_TOPIC}


def produce(address, name, values, **options):
    """Returns the last record's metadata."""

    async def send():
        async with AIOKafkaProducer(bootstrap_servers=address) as producer:
            return [await producer.send_and_wait(name, value, **options) for value in values][-1]

    return asyncio.run(send())


def records(broker, topic, starts=None):
    return [record for batch in broker.read(topic, starts) for record in batch]


async def first_records(broker, topic, owner="db", commit=False):
    """Poll as a worker does, until there are records or an error."""
    consumer = broker.consumer(topic, owner)
    try:
        async with asyncio.timeout(60):
            await consumer.start()
            consumer.subscribe([broker.name(topic)])
            while not (fetched := await consumer.getmany(timeout_ms=100)):
                pass
            if commit:
                await consumer.commit()
            return [record for batch in fetched.values() for record in batch]
    except Exception as error:
        raise broker.translate(error, topic) from error
    finally:
        await consumer.stop()
