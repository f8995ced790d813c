"""What each user cares about, where they shop, and how they rated.

A profile is worked out from the user's stored reviews, so it follows every edit, deletion and
change of lexicon, and nothing is left of it when they are erased.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from msgspec import Struct

from ...models.recommendation.priorities import rarity, shares
from .. import reviews
from ..entries import id_in
from ..events import Shelf, TaggedReview
from ..people.counting import user_ids
from ..store.interface import Store, key
from .aspects import tallies
from .shelves import counter, shelves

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
    rarities = cache(partial(_rarities, store))
    for user_id in ids:
        written = written_by(store, user_id)
        yield user_id, _profile(user_id, written, rarities) if written else None


def all_profiles(store: Store) -> Iterator[Profile]:
    return (found for _, found in profiles(store, user_ids(store)) if found)


def priorities(store: Store, user_id: str, shelf: Shelf) -> dict[str, float]:
    """Weights that sum to one, by aspect id. Empty if the user has mentioned none on this shelf."""
    found = profile(store, user_id)
    own = found.priorities if found else []
    return shares({p.aspect_id: p.weight for p in own if (p.category, p.language) == shelf})


def written_by(store: Store, user_id: str) -> list[TaggedReview]:
    """Oldest first."""
    entries = store.entries(key("user", user_id), limit=_MOST_REVIEWS, descending=True)
    return reviews.load(store, [id_in(entry) for entry in reversed(entries)])


def _profile(
    user_id: str, written: Sequence[TaggedReview], rarities: Callable[[Shelf], dict[str, float]]
) -> Profile:
    mentions: Counter[tuple[Shelf, str]] = Counter()
    names = {}
    for review in written:
        shelf = review.shelf
        for mention in review.mentions:
            if mention.aspect_id and mention.aspect:
                mentions[shelf, mention.aspect_id] += 1
                names[shelf, mention.aspect_id] = mention.aspect
    weights = shares({at: count * rarities(at[0]).get(at[1], 0) for at, count in mentions.items()})
    regions = Counter(review.region for review in written if review.region)
    return Profile(
        user_id=user_id,
        reviews=len(written),
        priorities=[
            Priority(*at[0], at[1], names[at], mentions[at], round(weights[at], 4))
            for at in sorted(weights, key=lambda at: (-weights[at], at))
        ],
        regions={name: round(share, 4) for name, share in sorted(shares(regions).items())},
        refined_ratings={
            review.product_id: review.refined_rating
            for review in sorted(written, key=lambda review: review.product_id or "")
            if review.product_id and review.refined_rating is not None
        },
    )


def _rarities(store: Store, shelf: Shelf) -> dict[str, float]:
    size = shelves(store).get(shelf, 0)
    counted = tallies(counter(store, "aspects", *shelf))
    return {aspect: rarity(sum(tally), size) for aspect, tally in counted.items()}
