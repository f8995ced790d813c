"""What one review adds to the counters and indexes. Replacing a review takes the same away.

A name is a kind followed by its parts. `product` is a product's id, or "" for reviews with none.

| Counter | Field | Counts |
|---|---|---|
| shelves | category, language | reviews |
| products, shelf | product | reviews |
| product, product | category, language | reviews |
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
| aspect, shelf, product, aspect id, polarity | the reviews behind that count |
"""

from collections.abc import Iterable
from functools import lru_cache

from ..models.lexicon.forms import normal_form
from ..models.tagger.reading import Polarity
from .entries import digest, entry_of, monday_of, sub_aspect_id
from .events import Mention, TaggedReview, version_in
from .people.counting import user_contribution
from .store.interface import SEPARATOR as S
from .store.interface import Change

term_form = lru_cache(20_000)(normal_form)
_ONE_REVIEW = 10**10
_Place = tuple[str, str]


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


def _judged(mentions: Iterable[tuple[str, Mention]]) -> list[tuple[str, Polarity, int]]:
    """Each subject, its verdict, and what that adds to a field of verdicts."""
    sums: dict[str, tuple[float, float, int]] = {}
    for subject, mention in mentions:
        balance, total, count = sums.get(subject, (0, 0, 0))
        lean = 0 if mention.polarity == "neutral" else mention.score
        sums[subject] = balance + lean, total + mention.score, count + 1
    return [
        (
            subject,
            "positive" if balance > 0 else "negative" if balance < 0 else "neutral",
            _ONE_REVIEW + round(100 * total / count),
        )
        for subject, (balance, total, count) in sums.items()
    ]


def _apply(change: Change, review: TaggedReview, sign: int) -> None:
    if review.deleted:
        return
    counted, listed = _contribution(review)
    counts, entries = change.counts, change.entries
    for place, amount in counted:
        counts[place] = counts.get(place, 0) + sign * amount
    entries.update(dict.fromkeys(listed, sign > 0))


def _contribution(review: TaggedReview) -> tuple[list[tuple[_Place, int]], list[_Place]]:
    """What the review adds to which counters' fields, and its entries in the indexes."""
    shelf = f"{review.category}{S}{review.language}"
    product = review.product_id or ""
    on_shelf = f"{shelf}{S}{product}"
    tags = f"tags{S}{shelf}"
    entry = entry_of(review)
    mentions = review.mentions
    unplaced = [(term_form(each.term), each) for each in mentions if not each.aspect_id]
    explicit = sum([not each.implicit for each in mentions])

    counted = [
        (("shelves", shelf), 1),
        ((f"products{S}{shelf}", product), 1),
        ((f"product{S}{product}", shelf), 1),
        ((tags, f"lexicon{S}{version_in(review.lexicon)}"), 1),
        ((tags, "mentions"), explicit),
        ((tags, "placed"), explicit - len(unplaced)),
    ]
    listed = [(f"shelf{S}{shelf}", entry), (f"product{S}{product}", entry)]
    if review.rating is not None:
        stars = str(int(review.rating + 0.5))
        counted += ((f"stars{S}{shelf}", stars), 1), ((f"stars{S}{on_shelf}", stars), 1)
    for term, polarity, amount in _judged(unplaced):
        counted.append(((f"terms{S}{shelf}", f"{term}{S}{polarity}"), amount))

    held: dict[str, Polarity] = {}
    week = monday_of(entry) if review.created_at else None
    for aspect, polarity, amount in _judged([(m.aspect_id, m) for m in mentions if m.aspect_id]):
        held[aspect] = polarity
        verdict = f"{aspect}{S}{polarity}"
        listed.append((f"aspect{S}{on_shelf}{S}{verdict}", entry))
        for scope in (shelf, on_shelf):
            counted.append(((f"aspects{S}{scope}", verdict), amount))
            if week:
                counted.append(((f"weeks{S}{scope}{S}{aspect}", f"{week}{S}{polarity}"), amount))
    if review.user_id:
        by_user, user_indexes = user_contribution(review, held)
        counted += [(place, 1) for place in by_user]
        listed += [(index, entry) for index in user_indexes]

    detailed = [(sub_aspect_id(m.aspect_id, m.sub_aspect), m) for m in mentions if m.sub_aspect]
    for sub_aspect, polarity, amount in _judged(detailed):
        held[sub_aspect] = polarity
        counted.append(((f"sub-aspects{S}{shelf}", f"{sub_aspect}{S}{polarity}"), amount))
    if review.lexicon:
        listed.append((f"digests{S}{shelf}", digest(entry, review.rating, held)))
    return counted, listed
