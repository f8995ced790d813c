"""The second stage: put tagged reviews in the store, each in place of its earlier version.

Only a newer version replaces one, so a redelivery, an edit, a deletion and a re-tag are all one
operation, and the result does not depend on their order.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import tee
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from ..models.lexicon.matcher import Matcher
from . import contribution, lexicons, reviews
from .alerts.judging import judge
from .events import Shelf, TaggedReview, deletion_marker, version_in
from .people.markers import erased_among
from .sentiment import corrections
from .store.interface import Collection, Store
from .store.transaction import Transaction, transact


class Applied(Struct, gc=False):
    """What became of one tagged review."""

    review: TaggedReview
    found: TaggedReview | None
    """The version or deletion marker that the store held."""
    accepted: bool


class Recorder(Protocol):
    """A back end's way of storing tagged reviews, which ends in `apply`."""

    def __call__(self, tagged: Sequence[TaggedReview], *, live: bool) -> list[Applied]: ...


def apply(store: Store, batch: Sequence[TaggedReview], *, live: bool) -> list[Applied]:
    """Only `live` reviews are judged for alerts as they come: not history, nor a rebuild."""
    return apply_together(store, [batch], live=live)


def apply_together(
    store: Store, batches: Iterable[Sequence[TaggedReview]], *, live: bool
) -> list[Applied]:
    """In one commit, taking each batch as it comes."""

    def work(transaction: Transaction) -> list[Applied]:
        nonlocal batches
        batches, this_try = tee(batches)
        return [each for batch in this_try for each in apply_within(transaction, batch, live=live)]

    return transact(store, work)


def apply_within(
    transaction: Transaction, batch: Sequence[TaggedReview], *, live: bool
) -> list[Applied]:
    stored = transaction.read(Collection.REVIEWS, (review.review_id for review in batch))
    held = {review_id: reviews.decode(value) for review_id, value in stored.items()}
    outcomes = []
    for review in _admitted(transaction, batch):
        if found := held.get(review.review_id):
            review = _deletion_of(found, by=review) or _deletion_of(review, by=found) or review
        accepted = found is None or rank(review) > rank(found)
        if accepted:
            if found:
                contribution.remove(transaction.change, found)
            if review.deleted:
                corrections.drop(transaction, review)
            contribution.add(transaction.change, review)
            transaction.put(Collection.REVIEWS, review.review_id, reviews.encode(review))
            held[review.review_id] = review
        outcomes.append(Applied(review, found, accepted))
    judge(transaction, [(each.review, each.found) for each in outcomes if each.accepted], live=live)
    return outcomes


def rank(review: TaggedReview) -> tuple[int, ...]:
    """Of two versions of a review, the higher is kept.

    At one revision, nothing undoes an erasure, and no re-tag undoes a correction.
    """
    assert review.revision
    versions = map(version_in, (review.lexicon, review.model, review.sentiment))
    return *review.revision, int(review.deleted), review.corrections, *versions


def _admitted(transaction: Transaction, batch: Sequence[TaggedReview]) -> Iterator[TaggedReview]:
    """Each review with its corrections in force or, if its author was erased, as a deletion."""
    erased = erased_among(transaction, (review.user_id for review in batch))
    made = corrections.read(transaction, (review.review_id for review in batch))

    @cache
    def matcher(shelf: Shelf, number: int) -> Matcher:
        return Matcher(lexicons.version(transaction.store, shelf, number))

    for review in batch:
        if review.user_id in erased:
            yield deletion_marker(review)
        elif review.review_id in made:
            yield corrections.corrected(review, made[review.review_id], matcher)
        else:
            yield review


def _deletion_of(version: TaggedReview, *, by: TaggedReview) -> TaggedReview | None:
    """An undated deletion removes whatever arrived before it, even a version dated in the future.

    To outrank such a version it takes on its date, whichever of the two is applied first.
    """
    assert version.revision and by.revision
    undated_deletion = by.deleted and not by.updated_at
    arrived_later = by.revision[1:] >= version.revision[1:]
    if undated_deletion and arrived_later and version.revision.updated > by.revision.updated:
        return replace(by, revision=by.revision._replace(updated=version.revision.updated))
    return None
