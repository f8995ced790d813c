"""The second stage: put tagged reviews in the store, each in place of its earlier version.

Only a newer version replaces one, so a redelivery, an edit, a deletion and a re-tag are all one
operation, and the result does not depend on their order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from . import contribution, reviews
from .alerts.judging import judge
from .events import TaggedReview, version_in
from .store.interface import Collection, Store
from .store.transaction import Transaction, transact


class Applied(NamedTuple):
    """What became of one tagged review."""

    review: TaggedReview
    found: TaggedReview | None
    """The version or deletion marker that the store held."""
    accepted: bool


def apply(store: Store, batch: Sequence[TaggedReview], *, live: bool) -> list[Applied]:
    """Only `live` reviews are judged for alerts as they come: not history, nor a rebuild."""

    def work(transaction: Transaction) -> list[Applied]:
        outcomes = _apply(transaction, batch)
        if live:
            judge(transaction, [(each.review, each.found) for each in outcomes if each.accepted])
        return outcomes

    return transact(store, work)


def _apply(transaction: Transaction, batch: Sequence[TaggedReview]) -> list[Applied]:
    stored = transaction.read(Collection.REVIEWS, (review.review_id for review in batch))
    held = {review_id: reviews.decode(value) for review_id, value in stored.items()}
    outcomes = []
    for review in batch:
        found = held.get(review.review_id)
        if found and review.deleted and not review.updated_at:
            review = _outranking(review, found)
        accepted = found is None or _supersedes(review, found)
        if accepted:
            if found:
                contribution.remove(transaction.change, found)
            contribution.add(transaction.change, review)
            transaction.put(Collection.REVIEWS, review.review_id, reviews.encode(review))
            held[review.review_id] = review
        outcomes.append(Applied(review, found, accepted))
    return outcomes


def _supersedes(review: TaggedReview, found: TaggedReview) -> bool:
    assert review.revision and found.revision
    if review.revision != found.revision:
        return review.revision > found.revision
    return _versions(review) > _versions(found)


def _versions(review: TaggedReview) -> tuple[int, ...]:
    return version_in(review.lexicon), version_in(review.model)


def _outranking(deletion: TaggedReview, found: TaggedReview) -> TaggedReview:
    """A deletion removes whatever arrived before it, even a version dated in the future."""
    assert deletion.revision and found.revision
    if found.revision.received > deletion.revision.received:
        return deletion
    updated = max(deletion.revision.updated, found.revision.updated)
    return replace(deletion, revision=deletion.revision._replace(updated=updated))
