"""Tagged reviews, as users see them."""

from collections.abc import Iterator

from ..events import TaggedReview
from ..reviews import listed
from ..store.interface import Store, key
from .shelves import shelves


def public(review: TaggedReview) -> TaggedReview:
    """Drop the revision, which tells of the review's arrival and not of the review."""
    review.revision = None
    return review


def all_reviews(store: Store) -> Iterator[TaggedReview]:
    """By category, language and time."""
    for shelf in sorted(shelves(store)):
        for batch in listed(store, key("shelf", *shelf)):
            yield from map(public, batch)
