"""What arriving live does to a review, over HTTP and from Kafka alike."""

from datetime import UTC, datetime

from ..processors.events import Review


def arrive(review: Review, received: int, position: int) -> None:
    """`received` is in milliseconds since 1970, and dates a review that has no date."""
    review.receive(received, position)
    if review.created_at is None and not review.deleted:
        review.created_at = datetime.fromtimestamp(received // 1000, UTC)
