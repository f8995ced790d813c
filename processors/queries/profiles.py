"""What each user cares about, where they shop, and how they rated.

A profile is worked out from the user's stored reviews, so it follows every edit, deletion and
change of lexicon, and nothing is left of it when they are erased.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import astuple, replace
from sqlalchemy import Connection, func, select

from ...models.errors import NotFoundError
from ...models.iterables import in_lists
from ...models.papers.rcm.priorities import rarity, shares
from ..database.bulk import among
from ..database.schema import review_tags, stored_reviews, stored_verdicts
from ..decoding.pseudonyms import aliases
from ..decoding.values import mend
from ..lexicons import aspects_of
from .counts import CorpusCounts, corpus_counts
from .selection import Selection

Rarities = Callable[[str, str], dict[str, float]]
"""For a category and a language, how rare each aspect is, by id."""
_USERS_AT_ONCE = 1000
_review, _verdict = stored_reviews.c, stored_verdicts.c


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


class PriorityRow(Struct, gc=False):
    """One of a user's priorities, as a row of a flat table."""

    user_id: str
    reviews: int
    category: str
    language: str
    aspect_id: str
    aspect: str
    mentions: int
    weight: float


def stored_id(db: Connection, user: str) -> str | None:
    """The id that a user's reviews are stored under. An e-mail address may have a pseudonym."""
    for user_id in aliases(mend(user)):
        if db.scalar(select(_review.key).where(_review.user_id == user_id).limit(1)):
            return user_id
    return None


def find_profile(selection: Selection, user: str) -> Profile | None:
    user_id = stored_id(selection.db, user)
    return next(profiles(selection, [user_id]))[1] if user_id else None


def profile(selection: Selection, user: str) -> Profile:
    if found := find_profile(selection, user):
        return found
    raise NotFoundError(f"There are no reviews by the user {user!r}. Check the id.")


def profiles(selection: Selection, ids: Iterable[str]) -> Iterator[tuple[str, Profile | None]]:
    """Each id with its profile, or with None if the user has no selected reviews."""
    whole = {(own.corpus.category, own.corpus.language): own for own in selection.each()}

    @cache
    def rarities(category: str, language: str) -> dict[str, float]:
        return rarities_in(corpus_counts(whole[category, language].all_products()))

    for some in in_lists(ids, _USERS_AT_ONCE):
        found = _unweighted(selection, some)
        yield from ((at, weighted(found[at], rarities) if at in found else None) for at in some)


def user_ids(selection: Selection) -> list[str]:
    """Everyone who has a selected review, in order of id."""
    signed = *selection.with_copies().where(), _review.user_id.is_not(None)
    query = select(_review.user_id).where(*signed)
    return sorted(selection.db.scalars(query.distinct()))


def all_profiles(selection: Selection) -> Iterator[Profile]:
    return (found for _, found in profiles(selection, user_ids(selection)) if found)


def priority_rows(selection: Selection, users: list[str] | None) -> Iterator[PriorityRow]:
    """Yield the priorities of these users, or of everyone if `users` is None."""
    chosen = all_profiles(selection) if users is None else (profile(selection, at) for at in users)
    for own in chosen:
        yield from (PriorityRow(own.user_id, own.reviews, *astuple(at)) for at in own.priorities)


def rarities_in(counts: CorpusCounts) -> dict[str, float]:
    found = rarity([sum(each.verdicts.tally) for each in counts.aspects], counts.reviews)
    return {each.aspect_id: rare for each, rare in zip(counts.aspects, found.tolist(), strict=True)}


def weighted(found: Profile, rarities: Rarities) -> Profile:
    """The profile with its weights worked out from its mentions, and how rare each aspect is."""
    weights = shares(
        {
            p: p.mentions * rarities(p.category, p.language).get(p.aspect_id, 0)
            for p in found.priorities
        }
    )
    order = sorted(weights, key=lambda p: (-weights[p], p.category, p.language, p.aspect_id))
    return replace(found, priorities=[replace(p, weight=round(weights[p], 4)) for p in order])


def priorities_within(reader: Profile, selection: Selection) -> dict[str, float]:
    """Weights that sum to one, by aspect name, for those of the selection's corpora."""
    names = {(corpus.category, corpus.language) for corpus in selection.corpora}
    weights: dict[str, float] = defaultdict(float)
    for each in reader.priorities:
        if (each.category, each.language) in names:
            weights[each.aspect] += each.weight
    return shares(weights)


def _unweighted(selection: Selection, ids: list[str]) -> dict[str, Profile]:
    db, known = selection.db, {corpus.key: corpus for corpus in selection.corpora}
    theirs = among(db, _review.user_id, ids), *selection.with_copies().where(indexed=False)
    written = defaultdict(list)
    query = select(
        _review.user_id, _review.product_id, _review.region, review_tags.c.refined_rating
    )
    query = query.join_from(stored_reviews, review_tags, review_tags.c.review_key == _review.key)
    oldest_first = query.where(*theirs).order_by(_review.sorted_at, _review.review_id)
    for user_id, *about in db.execute(oldest_first).all():
        written[user_id].append(about)

    priorities = defaultdict(list)
    groups = _review.user_id, _review.corpus_key, _verdict.aspect_key
    counted = select(*groups, func.sum(_verdict.mentions)).where(*theirs).group_by(*groups)
    counted = counted.join_from(stored_reviews, stored_verdicts, _verdict.review_key == _review.key)
    for user_id, corpus_key, aspect_key, mentions in db.execute(counted).all():
        corpus = known[corpus_key]
        if aspect := aspects_of(db, corpus).live.get(aspect_key):
            names = corpus.category, corpus.language, aspect.aspect_id, aspect.name
            priorities[user_id].append(Priority(*names, mentions, 0))

    found = {}
    for user_id, own in written.items():
        regions = shares(Counter(region for _, region, _ in own if region))
        ratings = {product: rating for product, _, rating in own if product and rating is not None}
        rounded = {name: round(share, 4) for name, share in sorted(regions.items())}
        by_product = dict(sorted(ratings.items()))
        found[user_id] = Profile(user_id, len(own), priorities[user_id], rounded, by_product)
    return found
