"""What arriving live does to a review, over HTTP and from Kafka alike."""

from collections.abc import Iterable
from datetime import UTC, datetime

from ...processors.applying import Applied
from ...processors.events import Review, TaggedReview


def arrive(review: Review, received: int, position: int) -> None:
    """`received` is in milliseconds since 1970, and dates a review that has no date."""
    review.receive(received, position)
    if review.created_at is None and not review.deleted:
        review.created_at = datetime.fromtimestamp(received // 1000, UTC)


def news_in(applied: Iterable[Applied]) -> list[TaggedReview]:
    """New reviews, edits and deletions. A re-tag or a correction keeps its review's revision."""
    return [
        each.review
        for each in applied
        if each.accepted and (each.found is None or each.found.revision != each.review.revision)
    ]
