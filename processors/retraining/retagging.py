"""Bring stored reviews up to the live lexicon.

A re-tag keeps its review's revision, so it cannot undo an edit or a deletion that overtakes it.
The store counts reviews by lexicon version, so an interrupted pass needs no bookmark.
"""

from collections.abc import Iterator

from .. import lexicons
from ..events import Shelf, TaggedReview, version_in
from ..queries.shelves import counter
from ..reviews import listed
from ..store.interface import SEPARATOR, Store, key


def stale_reviews(store: Store, shelf: Shelf) -> int:
    """How many of a shelf's reviews were tagged with an earlier lexicon, or with none."""
    live = lexicons.live_version(store, shelf)
    fields = (
        (*field.partition(SEPARATOR), reviews)
        for field, reviews in counter(store, "tags", *shelf).items()
    )
    return sum(n for kind, _, number, n in fields if kind == "lexicon" and int(number) < live)


def stale_batches(store: Store, shelf: Shelf) -> Iterator[list[TaggedReview]]:
    """Those reviews, newest first; but oldest first for their first aspects, since they are then
    judged for alerts, and another process may judge them as they come.
    """
    first_aspects = key("lexicon", "0") in counter(store, "tags", *shelf)
    live = lexicons.live_version(store, shelf)
    remaining = stale_reviews(store, shelf)
    batches = listed(store, key("shelf", *shelf), newest_first=not first_aspects)
    while remaining > 0 and (batch := next(batches, None)) is not None:
        if stale := [review for review in batch if version_in(review.lexicon) < live]:
            remaining -= len(stale)
            yield stale
