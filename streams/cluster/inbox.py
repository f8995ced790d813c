"""`reviews`: the inbox. Any client may write plain JSON to it, with or without a key."""

import re
from collections.abc import Sequence

import msgspec
from aiokafka import ConsumerRecord

from ...processors.decoding import BadRecord, decode_review, review_from
from ...processors.events import Review
from ..state.arrival import arrive
from .broker import Outgoing
from .log import Origin, route_of

_MOST_PARTITIONS = 10_000
"""A position holds the partition too, so that no two records have the same revision."""
_BINARY = re.compile(r"[\x00-\x1f\ufffd]")
_decode_ours = msgspec.json.Decoder(Review).decode


def inbox_records(reviews: Sequence[Review], origin: Origin) -> list[Outgoing]:
    """A review's versions share a partition, and so keep their order, whatever their products."""
    routes: dict[str, str] = {}
    return [
        Outgoing(
            review.review_id,
            msgspec.json.encode(review),
            routes.setdefault(review.review_id, route_of(review)),
            origin.headers,
        )
        for review in reviews
    ]


def review_in(record: ConsumerRecord) -> Review:
    """Its revision depends only on the record, so a redelivery is the same version again."""
    origin = Origin.of(record)
    if record.value is None:
        if not record.key:
            raise BadRecord("the record has no value, and no key to say which review to delete")
        review = review_from({"deleted": True}, _fallback_id(record))
    elif origin:
        review = _decode_ours(record.value)
    else:
        review = decode_review(record.value, _fallback_id(record))
    if origin is not Origin.HISTORY or review.revision is None:
        arrive(
            review, max(0, record.timestamp), record.offset * _MOST_PARTITIONS + record.partition
        )
    return review


def _fallback_id(record: ConsumerRecord) -> str:
    if not record.key:
        # With the time, a topic that is made again does not reuse ids.
        return f"{record.partition}-{record.offset}-{record.timestamp}"
    text: str = record.key.decode(errors="replace")
    return record.key.hex() if _BINARY.search(text) else text
