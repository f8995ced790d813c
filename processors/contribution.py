"""What one review adds to the counters and indexes. Replacing a review takes the same away.

A name is a kind followed by its parts. `product` is a product's id, or "" for reviews with none.

| Counter | Field | Counts |
|---|---|---|
| shelves | category, language | reviews |
| products, shelf | product | reviews |
| product, product | category, language | reviews |
| users, shard | user | reviews |
| tags, shelf | "mentions", "placed" or "lexicon", version | explicit mentions; reviews |
| stars, shelf[, product] | whole stars | reviews |
| aspects, shelf[, product] | aspect id, polarity | verdicts |
| weeks, shelf[, product], aspect id | the week's Monday, polarity | verdicts of dated reviews |
| sub-aspects, shelf | aspect id, sub-aspect, polarity | verdicts |
| terms, shelf | a term with no aspect, polarity | verdicts |

A field of verdicts holds two sums in one integer, which halves the rows written: 10**10 for each
review, plus the mean score of the review's mentions in hundredths. `unpack` parts them.

| Index | Holds, by time |
|---|---|
| shelf, shelf | its reviews |
| digests, shelf | those that a lexicon has tagged, each with its rating and verdicts |
| product, product | its reviews |
| user, user | their reviews, from which a profile is worked out when it is read |
| aspect, shelf, product, aspect id, polarity | the reviews behind that count |
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from zlib import crc32

from ..models.lexicon.forms import normal_form
from ..models.tagger.reading import Polarity
from .entries import digest, entry_of, monday_of, sub_aspect_id
from .events import Mention, TaggedReview, version_in
from .store.interface import SEPARATOR as S
from .store.interface import Change

term_form = lru_cache(20_000)(normal_form)
USER_SHARDS = [f"users{S}{number}" for number in range(256)]
"""So that no read of the users is large."""
_ONE_REVIEW = 10**10


def add(change: Change, review: TaggedReview) -> None:
    _apply(change, review, 1)


def remove(change: Change, review: TaggedReview) -> None:
    _apply(change, review, -1)


def unpack(value: int) -> tuple[int, float]:
    """The number of reviews in a field of verdicts, and the sum of their scores.

    >>> unpack((_ONE_REVIEW - 90) + (_ONE_REVIEW - 35))
    (2, -1.25)
    """
    reviews = (value + _ONE_REVIEW // 2) // _ONE_REVIEW
    return reviews, (value - reviews * _ONE_REVIEW) / 100


def verdicts(mentions: Iterable[tuple[str, Mention]]) -> dict[str, Polarity]:
    """One polarity for each subject: a review counts once, however often it repeats itself."""
    return {subject: polarity for subject, polarity, _ in _judged(mentions)}


def aspect_verdicts(review: TaggedReview) -> dict[str, Polarity]:
    return verdicts([(each.aspect_id, each) for each in review.mentions if each.aspect_id])


def _judged(mentions: Iterable[tuple[str, Mention]]) -> Iterator[tuple[str, Polarity, int]]:
    """Each subject, its verdict, and what that adds to a field of verdicts."""
    sums: dict[str, tuple[float, float, int]] = {}
    for subject, mention in mentions:
        score = mention.score
        lean = 0.0 if mention.polarity == "neutral" else score
        if subject in sums:
            balance, total, count = sums[subject]
            sums[subject] = balance + lean, total + score, count + 1
        else:
            sums[subject] = lean, score, 1
    for subject, (balance, total, count) in sums.items():
        verdict: Polarity = "positive" if balance > 0 else "negative" if balance < 0 else "neutral"
        yield subject, verdict, _ONE_REVIEW + round(100 * total / count)


def _apply(change: Change, review: TaggedReview, sign: int) -> None:
    if review.deleted:
        return
    counts, indexes, listed = change.counts, change.entries, sign > 0
    shelf = f"{review.category}{S}{review.language}"
    product = review.product_id or ""
    on_shelf = f"{shelf}{S}{product}"
    entry = entry_of(review)

    counts["shelves"][shelf] += sign
    counts[f"products{S}{shelf}"][product] += sign
    counts[f"product{S}{product}"][shelf] += sign
    indexes[f"shelf{S}{shelf}"][entry] = indexes[f"product{S}{product}"][entry] = listed
    if review.rating is not None:
        stars = str(int(review.rating + 0.5))
        counts[f"stars{S}{shelf}"][stars] += sign
        counts[f"stars{S}{on_shelf}"][stars] += sign
    if user := review.user_id:
        counts[USER_SHARDS[crc32(user.encode()) % len(USER_SHARDS)]][user] += sign
        indexes[f"user{S}{user}"][entry] = listed

    terms, aspects, sub_aspects, explicit = [], [], [], 0
    for mention in review.mentions:
        explicit += not mention.implicit
        if aspect := mention.aspect_id:
            aspects.append((aspect, mention))
            if mention.sub_aspect:
                sub_aspects.append((sub_aspect_id(aspect, mention.sub_aspect), mention))
        else:
            terms.append((term_form(mention.term), mention))
    tags = counts[f"tags{S}{shelf}"]
    tags[f"lexicon{S}{version_in(review.lexicon)}"] += sign
    tags["mentions"] += sign * explicit
    tags["placed"] += sign * (explicit - len(terms))
    for term, polarity, amount in _judged(terms):
        counts[f"terms{S}{shelf}"][f"{term}{S}{polarity}"] += sign * amount

    held: dict[str, Polarity] = {}
    week = monday_of(entry) if review.created_at else None
    for aspect, polarity, amount in _judged(aspects):
        held[aspect], verdict = polarity, f"{aspect}{S}{polarity}"
        indexes[f"aspect{S}{on_shelf}{S}{verdict}"][entry] = listed
        for scope in (shelf, on_shelf):
            counts[f"aspects{S}{scope}"][verdict] += sign * amount
            if week:
                counts[f"weeks{S}{scope}{S}{aspect}"][f"{week}{S}{polarity}"] += sign * amount
    for sub_aspect, polarity, amount in _judged(sub_aspects):
        held[sub_aspect] = polarity
        counts[f"sub-aspects{S}{shelf}"][f"{sub_aspect}{S}{polarity}"] += sign * amount
    if review.lexicon:
        indexes[f"digests{S}{shelf}"][digest(entry, review.rating, held)] = listed
