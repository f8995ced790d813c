"""Take in feedback: store or withdraw each correction, and fix its review at once."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import Connection

from ...models.sentiment.lesson import Lesson
from ...models.tagger.reading import Polarity, Span
from ...models.tagger.taggers import Taggers
from .. import corrections, reviews
from ..corrections import Correction
from ..decoding import BadRecord, parse_object
from ..decoding.limits import brief
from ..decoding.values import identifier
from ..events import Field, TaggedReview
from ..ingest.extract import extract
from ..ingest.reassign import reassign_review
from ..ingest.store import edited_spans
from ..reviews import Stored

_MOST_PER_REVIEW = 500


class Feedback(Struct, frozen=True, kw_only=True):
    """Someone's word that a span of a review has this polarity."""

    review_id: str
    field: Field = "text"
    start: Annotated[int, Meta(ge=0)]
    end: int
    polarity: Polarity | None
    """Null withdraws the span's correction."""
    term: str | None = None
    """The words that were seen there. If the review has other words now, it is refused."""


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
            "and a polarity (positive, neutral or negative, or null to withdraw it)."
        ) from None


def correct(db: Connection, taggers: Taggers, records: Sequence[bytes]) -> list[Refusal]:
    """Apply a batch of JSON corrections, and say which could not be. A repeat changes nothing."""
    refusals = []
    for position, record in enumerate(records):
        try:
            given = decode_feedback(record)
            stored = _checked(db, given)
            if _apply(db, taggers, given, stored):
                reassign_review(db, stored.corpus, stored.key, partial(extract, taggers))
        except BadRecord as error:
            refusals.append(Refusal(position, str(error)))
    return refusals


def _checked(db: Connection, given: Feedback) -> Stored:
    if not (stored := reviews.with_ids(db, [given.review_id]).get(given.review_id)):
        raise BadRecord(f"There is no review {given.review_id[:80]!r}. Send the review first.")
    text = stored.review.text_of(given.field)
    words = text[given.start : given.end]
    if not given.start < given.end <= len(text) or words.isspace():
        raise BadRecord(
            f"{given.start} to {given.end} spans no words in the {given.field} of review "
            f"{given.review_id!r}, which has {len(text)} characters. Count code points from 0."
        )
    if words != given.term if given.term is not None else _predates_an_edit(db, given, stored):
        raise BadRecord(
            f"Review {given.review_id!r} has been edited, and {given.start} to {given.end} now "
            f"spans {brief(words)}. Read it again; if those words are meant, give them as `term`."
        )
    return stored


def _predates_an_edit(db: Connection, given: Feedback, stored: Stored) -> bool:
    """Whether a span is where a mention was before an edit, and so may have been made on that."""
    span = given.field, given.start, given.end
    edited = edited_spans(db, [stored.key]).get(stored.key, [])
    if span in edited:
        return True
    if span in [(each.field, each.start, each.end) for each in stored.review.mentions]:
        return False
    return any(
        at == given.field and start < given.end and given.start < end for at, start, end in edited
    )


def _apply(db: Connection, taggers: Taggers, given: Feedback, stored: Stored) -> bool:
    """A span has one correction at most. Correcting it back to what it said undoes that."""
    key, corpus, _, review = stored
    made = corrections.of_reviews(db, [key]).get(key, [])
    span = _meant(review, given.field, given.start, given.end)
    earlier = [
        each
        for each in made
        if each.field == given.field
        and each.fits(review)
        and _meant(review, each.field, each.start, each.end) == span
    ]
    if given.polarity == (earlier[-1].lesson.polarity if earlier else None):
        return False
    if len(made) - len(earlier) >= _MOST_PER_REVIEW:
        raise BadRecord(f"Review {review.review_id!r} has {len(made)} corrections: the limit.")
    if not (tagger := taggers.get(review.language)):
        raise BadRecord(
            f"Review {review.review_id!r} is in a language ({review.language}) that has no "
            "tagger, so it has no tags to correct."
        )
    for each in earlier:
        corrections.withdraw(db, each)
    if given.polarity:
        replaced = earlier[0].replaced if earlier else _polarity_at(review, given)
        text = review.text_of(given.field)
        [finding] = tagger.read([text], [[span]])[0].findings
        correction = Correction(
            corpus_key=corpus.key,
            number=corrections.count_change(db, corpus.key),
            field=given.field,
            start=given.start,
            end=given.end,
            sentence=finding.sentence,
            wording=corrections.fingerprint(text),
            lesson=Lesson.of(finding, text, given.polarity),
            replaced=replaced,
            is_undo=bool(earlier) and given.polarity == replaced,
        )
        corrections.add(db, key, correction)
    return True


def _polarity_at(review: TaggedReview, given: Feedback) -> Polarity | None:
    """What the mentions at a span say, if there are any and they agree."""
    mentions = corrections.targets(review, given.field, given.start, given.end)
    return mentions[0].polarity if len({each.polarity for each in mentions}) == 1 else None


def _meant(review: TaggedReview, field: Field, start: int, end: int) -> Span:
    """The span that the tagger marks there, if any, since that is what it will offer next time."""
    mentions = corrections.targets(review, field, start, end)
    return (mentions[0].start, mentions[0].end) if mentions else (start, end)
