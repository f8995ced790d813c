"""What one review adds to the counters and indexes. Replacing a review takes the same away.

A name is a kind followed by its parts. `product` is a product's id, or "" for reviews with none.

| Counter | Field | Counts |
|---|---|---|
| shelves | category, language | reviews |
| products, shelf | product | reviews |
| product, product | category, language | reviews |
| tags, shelf | "mentions", "placed" or "lexicon", version | explicit mentions; reviews |
| stars, shelf[, product] | whole stars | reviews |
| aspects, shelf[, product] | aspect id, polarity | reviews |
| terms, shelf | a term with no aspect, polarity | reviews |

| Index | Holds, by time |
|---|---|
| shelf, shelf | its reviews |
| product, product | its reviews |
| aspect, shelf, product, aspect id, polarity | the reviews behind that count |
"""

from collections.abc import Iterable
from functools import lru_cache

from ..models.lexicon.forms import normal_form
from ..models.tagger.reading import Polarity
from .events import Mention, TaggedReview, version_in
from .people.counting import user_contribution
from .store.interface import SEPARATOR as S
from .store.interface import Change

_SECONDS_BEFORE_1970 = 62_135_596_800
_TIME_DIGITS = 12
_normal_form = lru_cache(20_000)(normal_form)


def add(change: Change, review: TaggedReview) -> None:
    counted, indexes = _contribution(review)
    change.counts.update(counted)
    entry = entry_of(review)
    change.entries.update({(index, entry): True for index in indexes})


def remove(change: Change, review: TaggedReview) -> None:
    counted, indexes = _contribution(review)
    change.counts.subtract(counted)
    entry = entry_of(review)
    change.entries.update({(index, entry): False for index in indexes})


def entry_of(review: TaggedReview) -> str:
    """Sorts by the review's own time or, if it has none, by its arrival."""
    assert review.revision
    seconds = review.created_at.timestamp() if review.created_at else review.revision.received / 1000
    return f"{int(seconds) + _SECONDS_BEFORE_1970:0{_TIME_DIGITS}}{review.review_id}"


def id_in(entry: str) -> str:
    return entry[_TIME_DIGITS:]


def verdicts(mentions: Iterable[tuple[str, Mention]]) -> dict[str, Polarity]:
    """One polarity for each subject: a review counts once, however often it repeats itself."""
    balance: dict[str, float] = {}
    for subject, mention in mentions:
        score = 0 if mention.polarity == "neutral" else mention.score
        balance[subject] = balance.get(subject, 0) + score
    return {
        subject: "positive" if score > 0 else "negative" if score < 0 else "neutral"
        for subject, score in balance.items()
    }


def aspect_verdicts(review: TaggedReview) -> dict[str, Polarity]:
    return verdicts((each.aspect_id, each) for each in review.mentions if each.aspect_id)


def _contribution(review: TaggedReview) -> tuple[list[tuple[str, str]], list[str]]:
    """The counter fields that the review adds one to, and the indexes that list it."""
    if review.deleted:
        return [], []
    shelf = f"{review.category}{S}{review.language}"
    product = review.product_id or ""
    on_shelf = f"{shelf}{S}{product}"
    tags = f"tags{S}{shelf}"
    unplaced = [each for each in review.mentions if not each.aspect_id]
    explicit = sum([not each.implicit for each in review.mentions])

    counted = [
        ("shelves", shelf),
        (f"products{S}{shelf}", product),
        (f"product{S}{product}", shelf),
        (tags, f"lexicon{S}{version_in(review.lexicon)}"),
        *[(tags, "mentions")] * explicit,
        *[(tags, "placed")] * (explicit - len(unplaced)),
    ]
    indexes = [f"shelf{S}{shelf}", f"product{S}{product}"]
    if review.rating is not None:
        stars = str(int(review.rating + 0.5))
        counted += (f"stars{S}{shelf}", stars), (f"stars{S}{on_shelf}", stars)
    judged = aspect_verdicts(review)
    if review.user_id:
        by_user, user_indexes = user_contribution(review, judged)
        counted += by_user
        indexes += user_indexes
    for aspect, polarity in judged.items():
        verdict = f"{aspect}{S}{polarity}"
        counted += (f"aspects{S}{shelf}", verdict), (f"aspects{S}{on_shelf}", verdict)
        indexes.append(f"aspect{S}{on_shelf}{S}{verdict}")
    for term, polarity in verdicts((_normal_form(each.term), each) for each in unplaced).items():
        counted.append((f"terms{S}{shelf}", f"{term}{S}{polarity}"))
    return counted, indexes
