"""`reviews.tagged`: the compacted log that holds the newest version of every review.

Compaction keeps a key's last record, and an old version can be written last: by a redelivery, or
by a slow re-tag. So each version has a key of its own, and is tombstoned once a newer one is in
the log. Keys follow the order that the store uses, so the newest version is never tombstoned.
"""

from enum import StrEnum
from typing import NamedTuple, Self

from aiokafka import ConsumerRecord

from ...processors import reviews
from ...processors.applying import rank
from ...processors.decoding import BadRecord
from ...processors.events import Review, TaggedReview
from .broker import Headers, Outgoing, header
from .topics import MAX_RECORD_BYTES

_ORIGIN = "aspectstream-origin"
_ARRIVED = "aspectstream-arrived"


class Origin(StrEnum):
    """How a review arrived. A re-tag or a correction is no arrival, and has none."""

    LIVE = "live"
    HISTORY = "history"

    @property
    def headers(self) -> Headers:
        return [(_ORIGIN, self.encode())]

    @classmethod
    def of(cls, record: ConsumerRecord) -> "Origin | None":
        return _ORIGINS.get(header(record, _ORIGIN) or b"")


_ORIGINS = {origin.encode(): origin for origin in Origin}


class Place(NamedTuple):
    """Where one version of a review is in the log."""

    key: str
    route: str

    @classmethod
    def of(cls, review: TaggedReview) -> Self:
        version = ".".join([str(int(part)) for part in rank(review)])
        return cls(f"{review.review_id}@{version}", route_of(review))


def route_of(review: Review) -> str:
    """One product's reviews share a partition, so that they are applied in order."""
    return review.product_id or review.review_id


def arrival_headers(in_inbox: ConsumerRecord) -> Headers:
    """What a tagged review's record says of the record that it was made from."""
    return [*(Origin.of(in_inbox) or Origin.LIVE).headers, (_ARRIVED, b"%d" % in_inbox.timestamp)]


def arrived_at(in_log: ConsumerRecord) -> float | None:
    """When it reached the inbox, in seconds since 1970."""
    milliseconds = header(in_log, _ARRIVED)
    return int(milliseconds) / 1000 if milliseconds and milliseconds.isdigit() else None


def log_record(review: TaggedReview, headers: Headers = ()) -> Outgoing:
    key, route = Place.of(review)
    value = reviews.encode(review)
    if len(value) > MAX_RECORD_BYTES:
        raise BadRecord(
            f"review {review.review_id} takes {len(value):,} bytes once tagged, "
            f"and the limit is {MAX_RECORD_BYTES:,}"
        )
    return Outgoing(key, value, route, headers)


def stored_record(stored: bytes) -> Outgoing:
    key, route = Place.of(reviews.decode(stored))
    return Outgoing(key, stored, route)
