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
        review
        for review, found, accepted in applied
        if accepted and (found is None or found.revision != review.revision)
    ]
