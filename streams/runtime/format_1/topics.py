"""Tell from their latest records whether a cluster's topics are still in format 1."""

import re
from contextlib import closing
from dataclasses import replace

from aiokafka import ConsumerRecord

from ...kafka.broker import OWNER_HEADER, Broker, Topic, header
from ...settings import Settings

STATE_TOPIC = "state"
FORMAT_HEADER = "aspectstream-format"
_VERSIONED_KEY = re.compile(rb"@-?\d+(\.\d+){7}$")


def old_broker(settings: Settings) -> Broker:
    """Connect to Kafka with format 1's names, which came from the prefix alone."""
    return Broker(replace(settings, topic=None, group=None))


def has_format_1_topics(settings: Settings) -> bool:
    """Tell whether the topics hold format 1's records, and no database has taken them over."""
    with closing(old_broker(settings)) as broker:
        return not new_owner(broker) and any(
            header(record, FORMAT_HEADER) or _VERSIONED_KEY.search(record.key or b"")
            for record in _last_records(broker)
        )


def new_owner(broker: Broker) -> str | None:
    """Return the id of the database that has begun to write the topics, if one has."""
    owners = filter(None, (header(record, OWNER_HEADER) for record in _last_records(broker)))
    return next(owners, b"").decode() or None


def _last_records(broker: Broker) -> list[ConsumerRecord]:
    return broker.last_records(Topic.TAGGED) + broker.last_records(STATE_TOPIC)
