"""Take in feedback: store each correction, and fix its review at once."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ...models.sentiment.lesson import Lesson
from ...models.tagger.reading import Polarity
from ...models.tagger.taggers import Taggers
from .. import reviews
from ..applying import Recorder
from ..decoding import BadRecord, parse_object
from ..decoding.values import identifier
from ..events import Field, TaggedReview
from ..store.interface import Collection, Store
from ..store.transaction import Transaction, transact
from . import corrections
from .corrections import Correction

_MOST_PER_REVIEW = 500


class Feedback(Struct, frozen=True, kw_only=True):
    """Someone's word that a span of a review has this polarity."""

    review_id: str
    field: Field = "text"
    start: Annotated[int, Meta(ge=0)]
    end: int
    polarity: Polarity


class Refusal(NamedTuple):
    position: int
    reason: str


def decode_feedback(record: bytes) -> Feedback:
    fields = parse_object(record)
    try:
        fields["review_id"] = identifier(fields.get("review_id"))
    except BadRecord as error:
        raise BadRecord(f"review_id {error}.") from None
    try:
        return msgspec.convert(fields, Feedback, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadRecord(
            f"{error}. A correction has a review_id, a field (title or text), a start, an end "
            "and a polarity (positive, neutral or negative)."
        ) from None


def correct(
    store: Store, record: Recorder, taggers: Taggers, records: Sequence[bytes]
) -> list[Refusal]:
    """Apply a batch of JSON corrections, and say which could not be. A repeat changes nothing."""
    refusals = []
    latest: dict[tuple[str, Field, int, int], tuple[int, Feedback]] = {}
    for position, raw in enumerate(records):
        try:
            given = decode_feedback(raw)
            latest[given.review_id, given.field, given.start, given.end] = position, given
        except BadRecord as error:
            refusals.append(Refusal(position, str(error)))

    def work(transaction: Transaction) -> tuple[list[TaggedReview], list[Refusal]]:
        ids = [given.review_id for _, given in latest.values()]
        stored = transaction.read(Collection.REVIEWS, ids)
        held = {review_id: reviews.decode(value) for review_id, value in stored.items()}
        made = defaultdict(list, corrections.read(transaction, ids))
        fixed, unusable = {}, []
        for position, given in latest.values():
            try:
                review = _checked(given, held.get(given.review_id))
                _add(transaction, taggers, given, review, made[given.review_id])
                fixed[review.review_id] = review
            except BadRecord as error:
                unusable.append(Refusal(position, str(error)))
        return list(fixed.values()), unusable

    fixed, unusable = transact(store, work)
    # Storing a review lays its corrections over it.
    record(fixed, live=False)
    return sorted(refusals + unusable)


def _checked(given: Feedback, review: TaggedReview | None) -> TaggedReview:
    if review is None or review.deleted:
        raise BadRecord(f"There is no review {given.review_id[:80]!r}. Send the review first.")
    text = review.text_of(given.field)
    if not given.start < given.end <= len(text) or text[given.start : given.end].isspace():
        raise BadRecord(
            f"{given.start} to {given.end} spans no words in the {given.field} of review "
            f"{given.review_id!r}, which has {len(text)} characters. Count code points from 0."
        )
    return review


def _add(
    transaction: Transaction,
    taggers: Taggers,
    given: Feedback,
    review: TaggedReview,
    made: list[Correction],
) -> None:
    if _repeats(given, [correction for correction in made if correction.fits(review)]):
        return
    if len(made) >= _MOST_PER_REVIEW:
        raise BadRecord(f"Review {review.review_id!r} has {len(made)} corrections: the limit.")
    text = review.text_of(given.field)
    if not (tagger := taggers.get(review.language)):
        raise BadRecord(
            f"Review {review.review_id!r} is in a language ({review.language}) that has no "
            "tagger, so it has no tags to correct."
        )
    # Learn from the span that the tagger marks, since that is what it will offer next time.
    meant = corrections.targets(review, given.field, given.start, given.end)
    span = (meant[0].start, meant[0].end) if meant else (given.start, given.end)
    [finding] = tagger.read([text], [[span]])[0].findings
    assert review.revision
    made.append(
        Correction(
            number=corrections.count_change(transaction),
            shelf=review.shelf,
            revision=review.revision,
            field=given.field,
            start=given.start,
            end=given.end,
            sentence=finding.sentence,
            wording=corrections.fingerprint(text),
            lesson=Lesson.of(finding, text, given.polarity),
        )
    )
    corrections.write(transaction, review.review_id, made)


def _repeats(given: Feedback, in_force: list[Correction]) -> bool:
    said = {(each.field, each.start, each.end): each.lesson.polarity for each in in_force}
    return said.get((given.field, given.start, given.end)) == given.polarity
