"""`reviews`: the inbox. Any client may write plain JSON to it, with or without a key."""

from collections.abc import Sequence

import msgspec

from ...processors.events import Review
from .broker import Record
from .log import Origin, route_of


def inbox_records(reviews: Sequence[Review], origin: Origin) -> list[Record]:
    """A review's versions share a partition, and so keep their order, whatever their products."""
    routes: dict[str, str] = {}
    return [
        Record(
            review.review_id,
            msgspec.json.encode(review),
            routes.setdefault(review.review_id, route_of(review)),
            origin.headers,
        )
        for review in reviews
    ]
