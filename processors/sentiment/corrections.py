"""Stored corrections, and how they are laid over whichever version of a review is being stored."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...models.lexicon.matcher import Matcher
from ...models.sentiment.lesson import Lesson
from ...models.sentiment.rating import overall_polarity, refined_rating
from ...models.tagger.reading import POLARITIES, Span
from ..events import Field, Mention, Revision, Shelf, TaggedReview, version_in
from ..store.interface import Collection, Store
from ..store.transaction import Transaction

_CHANGES = "changes"


class Correction(Struct, frozen=True):
    number: int
    """Orders all the corrections in the store."""
    shelf: Shelf
    revision: Revision
    field: Field
    start: int
    end: int
    sentence: Span
    wording: str
    """The field's `fingerprint`. Under any other wording, the span would mean something else."""
    lesson: Lesson

    def fits(self, review: TaggedReview) -> bool:
        return self.wording == fingerprint(review.text_of(self.field))


_decode = msgspec.json.Decoder(list[Correction]).decode


def fingerprint(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def read(transaction: Transaction, review_ids: Iterable[str]) -> dict[str, list[Correction]]:
    """By review, oldest first."""
    stored = transaction.read(Collection.CORRECTIONS, review_ids)
    return {review_id: _decode(value) for review_id, value in stored.items()}


def write(transaction: Transaction, review_id: str, corrections: list[Correction]) -> None:
    stored = msgspec.json.encode(corrections) if corrections else None
    transaction.put(Collection.CORRECTIONS, review_id, stored)


def everything(store: Store) -> Iterator[Correction]:
    for _, value in store.documents(Collection.CORRECTIONS):
        yield from _decode(value)


def changes(store: Store) -> int:
    """Rises whenever a correction is added or dropped."""
    return int(store.get(Collection.LEARNERS, [_CHANGES])[0] or 0)


def count_change(transaction: Transaction) -> int:
    number = int(transaction.get(Collection.LEARNERS, _CHANGES) or 0) + 1
    transaction.put(Collection.LEARNERS, _CHANGES, b"%d" % number)
    return number


def drop(transaction: Transaction, deletion: TaggedReview) -> None:
    """A review's corrections go with it. Those of a later review with the same id stay."""
    assert deletion.revision
    made = read(transaction, [deletion.review_id]).get(deletion.review_id, [])
    later = [correction for correction in made if correction.revision > deletion.revision]
    if later != made:
        write(transaction, deletion.review_id, later)
        count_change(transaction)


def targets(review: TaggedReview, field: Field, start: int, end: int) -> list[Mention]:
    """The mentions that a span means: those that it touches, or else whose opinion it does."""
    mentions = [mention for mention in review.mentions if mention.field == field]
    if touched := [each for each in mentions if each.start < end and start < each.end]:
        return touched
    return [each for each in mentions if _touches_opinion(each, review.text_of(field), start, end)]


def corrected(
    review: TaggedReview,
    corrections: list[Correction],
    matcher_of: Callable[[Shelf, int], Matcher],
) -> TaggedReview:
    """A copy with the corrections in force. A span that means no mention becomes one."""
    fitting = [correction for correction in corrections if correction.fits(review)]
    if len(fitting) <= review.corrections:
        return review
    review = replace(review, corrections=len(fitting), mentions=list(map(replace, review.mentions)))
    for correction in fitting:
        meant = targets(review, correction.field, correction.start, correction.end)
        if not meant:
            matcher = (
                matcher_of(review.shelf, version_in(review.lexicon)) if review.lexicon else None
            )
            meant = [_new_mention(review, correction, matcher)]
            review.mentions += meant
            review.mentions.sort(key=lambda mention: (mention.field == "text", mention.start))
        for mention in meant:
            mention.polarity = correction.lesson.polarity
            mention.score, mention.confidence = POLARITIES.index(mention.polarity) - 1.0, 1.0
    # The tagger's tone is what was just found wrong, so the mentions alone decide.
    tone = sum(mention.score for mention in review.mentions) / len(review.mentions)
    opinions = [mention.polarity for mention in review.mentions]
    review.polarity = overall_polarity(opinions, review.rating, tone)
    review.refined_rating = refined_rating(review.rating, tone)
    return review


def _touches_opinion(mention: Mention, text: str, start: int, end: int) -> bool:
    if not mention.opinion:
        return False
    reach = len(mention.opinion) - 1
    first, last = mention.sentence
    return mention.opinion in text[max(first, start - reach) : min(last, end + reach)]


def _new_mention(review: TaggedReview, correction: Correction, matcher: Matcher | None) -> Mention:
    term = review.text_of(correction.field)[correction.start : correction.end]
    place = matcher.place_term(term) if matcher else None
    return Mention(
        field=correction.field,
        start=correction.start,
        end=correction.end,
        term=term,
        opinion=None,
        implicit=False,
        aspect_id=place.aspect_id if place else None,
        aspect=place.aspect if place else None,
        sub_aspect=place.sub_aspect if place else None,
        polarity="neutral",
        score=0.0,
        confidence=1.0,
        sentence=correction.sentence,
    )
