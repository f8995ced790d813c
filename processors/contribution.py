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
| weeks, shelf[, product], aspect id | the week's Monday, polarity | dated reviews |
| sub-aspects, shelf | aspect id, sub-aspect, polarity | reviews |
| terms, shelf | a term with no aspect, polarity | reviews |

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


def add(change: Change, review: TaggedReview) -> None:
    counted, listed = _contribution(review)
    change.counts.update(counted)
    change.entries.update(dict.fromkeys(listed, True))


def remove(change: Change, review: TaggedReview) -> None:
    counted, listed = _contribution(review)
    change.counts.subtract(counted)
    change.entries.update(dict.fromkeys(listed, False))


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
    return verdicts([(each.aspect_id, each) for each in review.mentions if each.aspect_id])


def _contribution(review: TaggedReview) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The counter fields that the review adds one to, and its entries in the indexes."""
    if review.deleted:
        return [], []
    shelf = f"{review.category}{S}{review.language}"
    product = review.product_id or ""
    on_shelf = f"{shelf}{S}{product}"
    tags = f"tags{S}{shelf}"
    entry = entry_of(review)
    unplaced = [(term_form(each.term), each) for each in review.mentions if not each.aspect_id]
    explicit = sum([not each.implicit for each in review.mentions])

    counted = [
        ("shelves", shelf),
        (f"products{S}{shelf}", product),
        (f"product{S}{product}", shelf),
        (tags, f"lexicon{S}{version_in(review.lexicon)}"),
        *[(tags, "mentions")] * explicit,
        *[(tags, "placed")] * (explicit - len(unplaced)),
    ]
    listed = [(f"shelf{S}{shelf}", entry), (f"product{S}{product}", entry)]
    if review.rating is not None:
        stars = str(int(review.rating + 0.5))
        counted += (f"stars{S}{shelf}", stars), (f"stars{S}{on_shelf}", stars)
    for term, polarity in verdicts(unplaced).items():
        counted.append((f"terms{S}{shelf}", f"{term}{S}{polarity}"))

    judged = aspect_verdicts(review)
    week = monday_of(entry) if review.created_at else None
    for aspect, polarity in judged.items():
        verdict = f"{aspect}{S}{polarity}"
        counted += (f"aspects{S}{shelf}", verdict), (f"aspects{S}{on_shelf}", verdict)
        listed.append((f"aspect{S}{on_shelf}{S}{verdict}", entry))
        if week:
            dated = f"{week}{S}{polarity}"
            counted.append((f"weeks{S}{shelf}{S}{aspect}", dated))
            counted.append((f"weeks{S}{on_shelf}{S}{aspect}", dated))
    in_detail = verdicts(
        [(sub_aspect_id(m.aspect_id, m.sub_aspect), m) for m in review.mentions if m.sub_aspect]
    )
    for sub_aspect, polarity in in_detail.items():
        counted.append((f"sub-aspects{S}{shelf}", f"{sub_aspect}{S}{polarity}"))
    if review.lexicon:
        listed.append((f"digests{S}{shelf}", digest(entry, review.rating, judged | in_detail)))

    if review.user_id:
        by_user, user_indexes = user_contribution(review, judged)
        counted += by_user
        listed += [(index, entry) for index in user_indexes]
    return counted, listed
