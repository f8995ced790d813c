"""What each user cares about, where they shop, and how they rated.

A profile is worked out from the user's stored reviews, so it follows every edit, deletion and
change of lexicon, and nothing is left of it when they are erased.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from msgspec import Struct

from ...models.iterables import in_lists
from ...models.recommendation.priorities import rarity, shares
from .. import reviews
from ..contribution import USER_SHARDS
from ..events import Shelf, TaggedReview
from ..store.interface import Store, key
from .shelves import counter, shelves
from .verdicts import tallies

_USERS_AT_ONCE = 200
_MOST_REVIEWS = 1000
"""An id with more is a shared one, such as "guest", and its newest reviews stand for it."""


class Priority(Struct, frozen=True):
    category: str
    language: str
    aspect_id: str
    aspect: str
    mentions: int
    weight: float
    """Its share of the user's TF-IDF over all aspects."""


class Profile(Struct, frozen=True):
    user_id: str
    reviews: int
    priorities: list[Priority]
    """The weightiest first."""
    regions: dict[str, float]
    """The share of the user's reviews in each."""
    refined_ratings: dict[str, float]
    """By product, from the user's newest review of it."""


def profile(store: Store, user_id: str) -> Profile | None:
    return next(profiles(store, [user_id]))[1]


def profiles(store: Store, ids: Iterable[str]) -> Iterator[tuple[str, Profile | None]]:
    """Each id with its profile, or with None if the user has no reviews."""
    profiler = Profiler(store)
    for some in in_lists(ids, _USERS_AT_ONCE):
        for user_id, written in written_by(store, some).items():
            yield user_id, profiler.profile(user_id, written) if written else None


def user_ids(store: Store) -> Iterator[str]:
    """Everyone who has a review, in an order that depends only on their ids."""
    for shard in USER_SHARDS:
        yield from sorted(store.counts([shard])[0])


def all_profiles(store: Store) -> Iterator[Profile]:
    return (found for _, found in profiles(store, user_ids(store)) if found)


def priorities(store: Store, user_id: str, shelf: Shelf) -> dict[str, float]:
    """Weights that sum to one, by aspect id. Empty if the user has mentioned none on this shelf."""
    weights = Profiler(store).priorities(written_by(store, [user_id])[user_id])
    return shares({aspect: weight for (at, aspect), weight in weights.items() if at == shelf})


def written_by(store: Store, ids: Iterable[str]) -> dict[str, list[TaggedReview]]:
    """Each user's reviews, oldest first."""
    written: dict[str, list[TaggedReview]] = {user_id: [] for user_id in ids}
    indexes = [key("user", user_id) for user_id in written]
    entries = list(chain.from_iterable(store.last_entries(indexes, _MOST_REVIEWS)))
    for review in reviews.at(store, reversed(entries)):
        # An edit since the index was read may have changed the author.
        if review.user_id in written:
            written[review.user_id].append(review)
    return written


class Profiler:
    """Reads how common each shelf's aspects are only once, so make one for each request."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rarities = cache(self._read_rarities)

    def priorities(self, written: Sequence[TaggedReview]) -> dict[tuple[Shelf, str], float]:
        """By shelf and aspect id."""
        return self._weights(Counter(at for at, _ in _mentioned(written)))

    def profile(self, user_id: str, written: Sequence[TaggedReview]) -> Profile:
        mentioned = _mentioned(written)
        names, counts = dict(mentioned), Counter(at for at, _ in mentioned)
        weights = self._weights(counts)
        regions = shares(Counter(review.region for review in written if review.region))
        return Profile(
            user_id=user_id,
            reviews=len(written),
            priorities=[
                Priority(*at[0], at[1], names[at], counts[at], round(weights[at], 4))
                for at in sorted(weights, key=lambda at: (-weights[at], at))
            ],
            regions={name: round(share, 4) for name, share in sorted(regions.items())},
            refined_ratings={
                review.product_id: review.refined_rating
                for review in sorted(written, key=lambda review: review.product_id or "")
                if review.product_id and review.refined_rating is not None
            },
        )

    def _weights(self, counts: Counter[tuple[Shelf, str]]) -> dict[tuple[Shelf, str], float]:
        return shares({at: n * self._rarities(at[0]).get(at[1], 0) for at, n in counts.items()})

    def _read_rarities(self, shelf: Shelf) -> dict[str, float]:
        counted = tallies(counter(self._store, "aspects", *shelf))
        found = rarity(list(map(sum, counted.values())), shelves(self._store).get(shelf, 0))
        return dict(zip(counted, found.tolist(), strict=True))


def _mentioned(written: Sequence[TaggedReview]) -> list[tuple[tuple[Shelf, str], str]]:
    """The shelf and id of each mention's aspect, with its name."""
    return [
        ((review.shelf, mention.aspect_id), mention.aspect or "")
        for review in written
        for mention in review.mentions
        if mention.aspect_id
    ]
