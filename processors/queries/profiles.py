"""What each user cares about, where they shop, and how they rated.

A profile is worked out from the user's stored reviews, so it follows every edit, deletion and
change of lexicon, and nothing is left of it when they are erased.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import astuple, replace
from sqlalchemy import Connection, and_, case, select

from ...models.errors import NotFoundError
from ...models.iterables import in_lists
from ...models.papers.rcm.priorities import rarity, shares
from ..database.bulk import among, columns
from ..database.schema import review_tags, stored_reviews, stored_verdicts
from ..decoding.pseudonyms import aliases
from ..decoding.values import replace_unstorable
from ..lexicons import aspects_of
from .counts import CorpusCounts, corpus_counts
from .selection import Selection

Rarities = Callable[[str, str], dict[str, float]]
"""For a category and a language, how rare each aspect is, by id."""
_Aspect = tuple[str, str, str, str, float]
"""An aspect's category, language, id, name and rarity."""
_USERS_AT_ONCE = 40_000
_review, _verdict = stored_reviews.c, stored_verdicts.c


class Priority(Struct, frozen=True, gc=False):
    """How much one user cares about one aspect."""

    category: str
    language: str
    aspect_id: str
    aspect: str
    mentions: int
    weight: float
    """Its share of the user's TF-IDF over all aspects."""


class Profile(Struct, frozen=True, gc=False):
    """What one user's reviews show: their priorities, their regions and their ratings."""

    user_id: str
    reviews: int
    """A review that is syndicated to several products counts once, as do its mentions."""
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
    """Find the id that a user's reviews are stored under. An e-mail address has a pseudonym."""
    for user_id in aliases(replace_unstorable(user)):
        if db.scalar(select(_review.key).where(_review.user_id == user_id).limit(1)):
            return user_id
    return None


def find_profile(selection: Selection, user: str) -> Profile | None:
    """Return a user's profile, or None if none of the selected reviews is theirs."""
    user_id = stored_id(selection.db, user)
    return next(profiles(selection, [user_id]))[1] if user_id else None


def profile(selection: Selection, user: str) -> Profile:
    """Return a user's profile, or raise `NotFoundError`."""
    if found := find_profile(selection, user):
        return found
    raise NotFoundError(f"There are no reviews by the user {user!r}. Check the id.")


def profiles(selection: Selection, ids: Iterable[str]) -> Iterator[tuple[str, Profile | None]]:
    """Yield each id with its profile, or with None if the user has no selected reviews."""
    by_key = {own.corpus.key: own for own in selection.per_corpus()}

    @cache
    def aspects_in(corpus_key: int) -> dict[int, _Aspect]:
        own = by_key[corpus_key]
        corpus, rarities = own.corpus, rarities_in(corpus_counts(own.all_products()))
        return {
            key: (
                corpus.category,
                corpus.language,
                at.aspect_id,
                at.name,
                rarities.get(at.aspect_id, 0),
            )
            for key, at in aspects_of(own.db, corpus).live.items()
        }

    for some in in_lists(ids, _USERS_AT_ONCE):
        found = _read_profiles(selection, some, aspects_in)
        yield from zip(some, map(found.get, some), strict=True)


def user_ids(selection: Selection) -> list[str]:
    """List everyone who has a selected review, in order of id."""
    signed = *selection.with_copies().where(indexed=False), _review.user_id.is_not(None)
    [found] = columns(selection.db, select(_review.user_id).where(*signed))
    return sorted(set(found))


def all_profiles(selection: Selection) -> Iterator[Profile]:
    """Yield the profile of everyone who has a selected review, in order of id."""
    return (found for _, found in profiles(selection, user_ids(selection)) if found)


def priority_rows(selection: Selection, users: list[str] | None) -> Iterator[PriorityRow]:
    """Yield the priorities of these users, or of everyone if `users` is None."""
    chosen = all_profiles(selection) if users is None else (profile(selection, at) for at in users)
    for own in chosen:
        yield from (PriorityRow(own.user_id, own.reviews, *astuple(at)) for at in own.priorities)


def rarities_in(counts: CorpusCounts) -> dict[str, float]:
    """Return each aspect's inverse document frequency among a corpus's reviews, by its id."""
    found = rarity([sum(each.verdicts.tally) for each in counts.aspects], counts.reviews)
    return {each.aspect_id: rare for each, rare in zip(counts.aspects, found.tolist(), strict=True)}


def weighted(found: Profile, rarities: Rarities) -> Profile:
    """Work out a profile's weights again, from its mentions and how rare each aspect is now."""
    mentioned = []
    for each in found.priorities:
        rare = rarities(each.category, each.language).get(each.aspect_id, 0)
        aspect = each.category, each.language, each.aspect_id, each.aspect, rare
        mentioned.append((aspect, each.mentions))
    return replace(found, priorities=_priorities(mentioned))


def priorities_within(reader: Profile, selection: Selection) -> dict[str, float]:
    """Return a user's weights for the selected corpora's aspects, by name. They sum to one."""
    names = {(corpus.category, corpus.language) for corpus in selection.corpora}
    weights: dict[str, float] = defaultdict(float)
    for each in reader.priorities:
        if (each.category, each.language) in names:
            weights[each.aspect] += each.weight
    return shares(weights)


def _priorities(mentioned: Iterable[tuple[_Aspect, int]]) -> list[Priority]:
    """Weigh a user's aspects by TF-IDF, from their numbers of mentions. The weightiest is first."""
    ranked = sorted([(-count * aspect[4], aspect, count) for aspect, count in mentioned])
    total = sum([each[0] for each in ranked])
    return [
        Priority(category, language, aspect_id, name, count, int(amount / total * 1e4 + 0.5) / 1e4)
        for amount, (category, language, aspect_id, name, _), count in ranked
        if amount
    ]


def _region_shares(regions: list[str]) -> dict[str, float]:
    return {name: round(regions.count(name) / len(regions), 4) for name in sorted(set(regions))}


def _read_profiles(
    selection: Selection, ids: list[str], aspects_in: Callable[[int], dict[int, _Aspect]]
) -> dict[str, Profile]:
    """Build these users' profiles. A syndicated review rates each product, but counts once."""
    db, is_counted = selection.db, and_(*selection.where(indexed=False))
    # Going by key reads the tables in the order in which they are stored.
    signed = stored_reviews.alias("signed").c
    theirs = _review.key.in_(select(signed.key).where(among(db, signed.user_id, ids)))
    query = select(
        *(_review.user_id, _review.sorted_at, _review.review_id, _review.key, _review.corpus_key),
        *(_review.product_id, _review.region, review_tags.c.refined_rating),
        case((is_counted, 1), else_=0),
    ).join_from(stored_reviews, review_tags, review_tags.c.review_key == _review.key)
    query = query.where(theirs, *selection.with_copies().where(indexed=False))
    rows = sorted(zip(*columns(db, query), strict=True))

    authors = {row[3]: row[0] for row in rows if row[8]}
    aspects = {key: at for each in {row[4] for row in rows} for key, at in aspects_in(each).items()}
    verdicts = select(_verdict.review_key, _verdict.aspect_key, _verdict.mentions).where(
        among(db, _verdict.review_key, sorted(authors))
    )
    mentions: dict[str, dict[int, int]] = defaultdict(dict)
    for review_key, aspect_key, count in zip(*columns(db, verdicts), strict=True):
        if aspect_key in aspects:
            own = mentions[authors[review_key]]
            own[aspect_key] = own.get(aspect_key, 0) + count

    found = {}
    for user_id, written in groupby(rows, itemgetter(0)):
        reviews, regions, ratings = 0, [], {}
        for _, _, _, _, _, product_id, region, rating, counted in written:
            reviews += counted
            if region and counted:
                regions.append(region)
            if product_id and rating is not None:
                ratings[product_id] = rating
        own = mentions[user_id]
        found[user_id] = Profile(
            user_id,
            reviews,
            _priorities(zip(map(aspects.__getitem__, own), own.values(), strict=True)),
            _region_shares(regions) if regions else {},
            dict(sorted(ratings.items())) if len(ratings) > 1 else ratings,
        )
    return found
