"""Tell from their latest records whether a cluster's topics are still in format 1."""

import re
from contextlib import closing
from dataclasses import replace
from itertools import chain

from aiokafka import ConsumerRecord

from ...kafka.broker import OWNER_HEADER, Broker, Topic, header
from ...settings import Settings

STATE_TOPIC = "state"
FORMAT_HEADER = "aspectstream-format"
_VERSIONED_KEY = re.compile(rb"@-?\d+(\.\d+){7}$")
_SAMPLE_RECORDS = 20


def old_broker(settings: Settings) -> Broker:
    """Format 1 named its topics and groups by the prefix alone."""
    return Broker(replace(settings, topic=None, group=None))


def has_format_1_topics(settings: Settings) -> bool:
    with closing(old_broker(settings)) as broker:
        return not new_owner(broker) and any(
            header(record, FORMAT_HEADER) or _VERSIONED_KEY.search(record.key or b"")
            for record in _last_records(broker)
        )


def new_owner(broker: Broker) -> str | None:
    """The id of the database that has begun to write the topics, if one has."""
    owners = filter(None, (header(record, OWNER_HEADER) for record in _last_records(broker)))
    return next(owners, b"").decode() or None


def _last_records(broker: Broker) -> list[ConsumerRecord]:
    records: list[ConsumerRecord] = []
    for topic in (Topic.TAGGED, STATE_TOPIC):
        starts = {at: max(0, end - _SAMPLE_RECORDS) for at, end in broker.ends(topic).items()}
        records += chain.from_iterable(broker.read(topic, starts))
    return records
