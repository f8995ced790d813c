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
    unsent = []
    in_log = {Place.of(review): review.review_id for review in logged}
    superseded: set[Place] = set()
    newest: dict[str, Place] = {}
    users = set()
    for address, value in change.documents.items():
        collection, key = address
        if collection is Collection.REVIEWS and value:
            review = reviews.decode(value)
            newest[key] = Place.of(review)
            users.add(review.user_id)
            if replaced := change.expected.get(address):
                earlier = reviews.decode(replaced)
                users.add(earlier.user_id)
                if (place := Place.of(earlier)) != newest[key]:
                    superseded.add(place)
            if newest[key] in in_log:
                continue
        if collection not in DERIVED:
            unsent.append(Unsent(Kind.DOCUMENT, collection, key))
    for place, review_id in in_log.items():
        if review_id not in newest and (held := change.expected[Collection.REVIEWS, review_id]):
            newest[review_id] = Place.of(reviews.decode(held))
        if review_id in newest and place.key != newest[review_id].key:
            superseded.add(place)
    unsent += [Unsent(Kind.SUPERSEDED, *place) for place in superseded]
    unsent += [Unsent(Kind.PROFILE, user) for user in users if user]
    return unsent
