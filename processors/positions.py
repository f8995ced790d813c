"""How far each Kafka partition has been stored. It is committed with the data, so exactly once."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from .database.bulk import upsert
from .database.schema import consumer_positions

_OF_TOPIC = select(consumer_positions).where(consumer_positions.c.topic == bindparam("topic"))


class Position(NamedTuple):
    """How far one partition has been stored."""

    next_offset: int = 0
    received_at: int = 0
    """The latest time of arrival among the partition's records so far."""


class OvertakenError(Exception):
    """Another worker has stored these records, or the database has gone back to a backup."""


def of_topic(db: Connection, topic: str) -> dict[int, Position]:
    """Load the stored position of each of a topic's partitions."""
    rows = db.execute(_OF_TOPIC, {"topic": topic})
    return {partition: Position(*rest) for _, partition, *rest in rows}


def advance(
    db: Connection, topic: str, before: Mapping[int, Position], after: Mapping[int, Position]
) -> None:
    """Store new positions. Raise `OvertakenError` if one is no longer where it was `before`."""
    stored = of_topic(db, topic)
    if any(stored.get(partition) != before.get(partition) for partition in after):
        raise OvertakenError
    upsert(db, consumer_positions, [(topic, at, *position) for at, position in after.items()])
