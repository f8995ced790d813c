"""What Kafka must be told about a change to the store."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ...processors import reviews
from ...processors.events import TaggedReview
from ...processors.store.interface import Change, Collection
from ..state.copying import DERIVED
from .log import Place


class Kind(StrEnum):
    DOCUMENT = "document"
    """Its collection and key. The value is read when it is sent, so the newest is sent last."""
    SUPERSEDED = "superseded"
    """Its place in the log."""
    PROFILE = "profile"
    """The user's id."""


class Unsent(NamedTuple):
    kind: Kind
    name: str
    detail: str = ""


def unsent_in(change: Change, logged: Sequence[TaggedReview]) -> list[Unsent]:
    """`logged` are the reviews that the change was made from, if they came from the log."""
    unsent = [
        Unsent(Kind.DOCUMENT, collection, key)
        for collection, documents in change.documents.items()
        if collection not in DERIVED and collection is not Collection.REVIEWS
        for key in documents
    ]
    held = change.expected.get(Collection.REVIEWS, {})
    in_log = {Place.of(review): review.review_id for review in logged}
    superseded: set[Place] = set()
    newest: dict[str, Place] = {}
    users = set()
    for review_id, value in change.documents.get(Collection.REVIEWS, {}).items():
        assert value, "A deleted review leaves a marker."
        review = reviews.decode(value)
        newest[review_id] = Place.of(review)
        users.add(review.user_id)
        if replaced := held.get(review_id):
            earlier = reviews.decode(replaced)
            users.add(earlier.user_id)
            if (place := Place.of(earlier)) != newest[review_id]:
                superseded.add(place)
        if newest[review_id] not in in_log:
            unsent.append(Unsent(Kind.DOCUMENT, Collection.REVIEWS, review_id))
    for place, review_id in in_log.items():
        if review_id not in newest and (stored := held[review_id]):
            newest[review_id] = Place.of(reviews.decode(stored))
        if review_id in newest and place.key != newest[review_id].key:
            superseded.add(place)
    unsent += [Unsent(Kind.SUPERSEDED, *place) for place in superseded]
    unsent += [Unsent(Kind.PROFILE, user) for user in users if user]
    return unsent
