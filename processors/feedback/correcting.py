"""Take in feedback: store or withdraw each correction, and fix its review at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from sqlalchemy import Connection

from ...models.lexicon.lexicon import id_meant
from ...models.sentiment.lesson import Lesson
from ...models.sentiment.overrides import Dismissal, Move, Ruling
from ...models.tagger.reading import Polarity, Span
from ...models.tagger.taggers import Taggers
from .. import corrections, reviews
from ..corrections import Correction, Filing
from ..decoding import BadRecord, parse_object
from ..decoding.limits import brief
from ..decoding.values import identifier
from ..events import Field, Mention, TaggedReview
from ..ingest.extract import extract
from ..ingest.overriding import Overrider, wording_of
from ..ingest.published import assigner_of
from ..ingest.reassign import reassign_review
from ..ingest.store import edited_spans
from ..lexicons import aspects_of
from ..reviews import Stored

_MOST_PER_REVIEW = 500
_SHAPE = (
    "A correction has a review_id, a field (title or text), a start, an end, and one or more of: "
    "a polarity (positive, neutral or negative, or null to withdraw), an aspect (a name, or null "
    "for none) and is_opinion (false or true)."
)


class Feedback(Struct, frozen=True, kw_only=True):
    """Someone's word on a span of a review: its polarity, its aspect, or that it is no opinion."""

    review_id: str
    field: Field = "text"
    start: Annotated[int, Meta(ge=0)]
    end: int
    polarity: Polarity | UnsetType | None = UNSET
    """Null withdraws the span's corrections."""
    aspect: str | UnsetType | None = UNSET
    """The right aspect's name or id. Null says that it has none."""
    is_opinion: bool | None = None
    """False takes the mention out of the review, and true puts it back."""
    term: str | None = None
    """The words that were seen there. If the review has other words now, it is refused."""

    @property
    def span(self) -> tuple[Field, int, int]:
        return self.field, self.start, self.end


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
        given = msgspec.convert(fields, Feedback, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadRecord(f"{error}. {_SHAPE}") from None
    if given.polarity is UNSET and given.aspect is UNSET and given.is_opinion is None:
        raise BadRecord(f"It says nothing of its span. {_SHAPE}")
    if given.is_opinion is False and (given.polarity or given.aspect):
        raise BadRecord("What is not an opinion has no polarity or aspect. Leave those out.")
    return given


def correct(db: Connection, taggers: Taggers, records: Sequence[bytes]) -> list[Refusal]:
    """Apply a batch of JSON corrections, and say which could not be. A repeat changes nothing."""
    refusals = []
    for position, record in enumerate(records):
        try:
            given = decode_feedback(record)
            _Correcting(db, taggers, given, _checked(db, given)).run()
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
    span = given.span
    edited = edited_spans(db, [stored.key]).get(stored.key, [])
    if span in edited:
        return True
    if span in [(each.field, each.start, each.end) for each in stored.review.mentions]:
        return False
    return any(
        at == given.field and start < given.end and given.start < end for at, start, end in edited
    )


class _Correcting:
    """One record's changes. A span has at most one correction of each kind, the latest."""

    def __init__(self, db: Connection, taggers: Taggers, given: Feedback, stored: Stored) -> None:
        self._db, self._taggers, self._given = db, taggers, given
        self._key, self._corpus, _, self._review = stored
        self._assigner = assigner_of(db, self._corpus)
        self._made = self._stored_corrections()

    def run(self) -> None:
        """Whatever can refuse the record does so before anything is changed."""
        given = self._given
        aspect_id = self._aspect_named(given.aspect) if isinstance(given.aspect, str) else None
        if given.polarity or given.aspect is not UNSET or given.is_opinion is not None:
            self._require_room()
            if not given.polarity:
                self._require_mention()
        if given.polarity is None:
            self._replace(
                [each for kind in (None, Move, Dismissal) for each in self._earlier(kind)]
            )
        if given.is_opinion is False:
            self._dismiss(upheld=True)
            return
        if given.is_opinion or self._earlier(Dismissal):
            self._dismiss(upheld=False)
        if isinstance(given.polarity, str):
            self._set_polarity(given.polarity)
        if given.aspect is not UNSET:
            self._move(aspect_id)

    def _set_polarity(self, polarity: Polarity) -> None:
        """Correcting a span back to what it said undoes its correction."""
        earlier, (field, start, end) = self._earlier(None), self._given.span
        if earlier and earlier[-1].lesson and earlier[-1].lesson.polarity == polarity:
            return
        said = {each.polarity for each in self._shown()}
        replaced = earlier[0].replaced if earlier else said.pop() if len(said) == 1 else None
        text, tagger = self._review.text_of(field), self._taggers.get(self._review.language)
        assert tagger
        [finding] = tagger.read([text], [[_meant(self._review, field, start, end)]])[0].findings
        self._replace(
            earlier,
            sentence=finding.sentence,
            lesson=Lesson.of(finding, text, polarity),
            replaced=replaced,
            is_undo=bool(earlier) and polarity == replaced,
        )

    def _move(self, aspect_id: str | None) -> None:
        shown, filed = self._shown(), self._unruled()
        if shown and all(each.aspect_id == aspect_id for each in shown):
            return
        if filed:
            reference = self._assigner.overrider.reference
            self._rule(filed[0], Move(reference(filed[0].aspect_id), reference(aspect_id)))

    def _dismiss(self, *, upheld: bool) -> None:
        earlier = self._earlier(Dismissal)
        if earlier and earlier[-1].ruling == Dismissal(upheld):
            return
        if (upheld or earlier or not self._shown()) and (found := self._unruled()):
            self._rule(found[0], Dismissal(upheld))
        else:
            self._replace(earlier)

    def _rule(self, mention: Mention, ruling: Ruling) -> None:
        wording = wording_of(self._review, mention)
        filing = Filing(ruling, wording, mention.opinion, mention.polarity)
        self._replace(self._earlier(type(ruling)), sentence=mention.sentence, filing=filing)

    def _replace(self, earlier: list[Correction], **new: Any) -> None:
        """Withdraw these, add a correction if its fields are given, and update the review."""
        db, (field, start, end) = self._db, self._given.span
        if not (earlier or new):
            return
        for each in earlier:
            corrections.withdraw(db, each)
        if new:
            number = corrections.count_change(db, self._corpus.key)
            wording = corrections.fingerprint(self._review.text_of(field))
            correction = Correction(
                self._corpus.key, number, field, start, end, wording=wording, **new
            )
            corrections.add(db, self._key, correction)
        reassign_review(db, self._corpus, self._key, partial(extract, self._taggers))
        self._review = reviews.with_keys(db, [self._key])[0].review
        self._made = self._stored_corrections()

    def _shown(self) -> list[Mention]:
        return corrections.targets(self._review, *self._given.span)

    def _unruled(self) -> list[Mention]:
        """The span's mentions as the lexicon files them, or as shown if only a move keeps them."""
        return corrections.targets(self._before_filings(), *self._given.span) or self._shown()

    def _before_filings(self) -> TaggedReview:
        """The review as it would be if no rule or correction moved or dismissed its mentions."""
        assigner = replace(self._assigner, overrider=Overrider())
        [review] = assigner.assign([self._review], extract(self._taggers, [self._review]))
        corrections.apply(review, [each for each in self._made if each.lesson], assigner)
        return review

    def _earlier(self, kind: type[Ruling] | None) -> list[Correction]:
        """The span's corrections with this kind of ruling or, for None, of its polarity."""
        field, start, end = self._given.span
        own = [each for each in self._made if each.field == field and each.fits(self._review)]
        # A dismissed mention is not in the stored review.
        review = self._before_filings() if any(each.filing for each in own) else self._review
        span = _meant(review, field, start, end)
        return [
            each
            for each in own
            if (isinstance(each.ruling, kind) if kind else each.lesson)
            and span == _first_span(corrections.meant_by(review, each), each.start, each.end)
        ]

    def _stored_corrections(self) -> list[Correction]:
        return corrections.of_reviews(self._db, [self._key]).get(self._key, [])

    def _aspect_named(self, wanted: str) -> str:
        live = aspects_of(self._db, self._corpus).live.values()
        if aspect_id := id_meant({each.aspect_id: each.name for each in live}, wanted):
            return aspect_id
        choices = ", ".join(each.name for each in live)
        cure = f"Choose from {choices}, or null for none." if live else "It has no lexicon yet."
        raise BadRecord(f"{self._corpus} has no aspect {brief(wanted)}. {cure}")

    def _require_room(self) -> None:
        review, made = self._review, len(self._made)
        if made >= _MOST_PER_REVIEW and not (self._given.polarity and self._earlier(None)):
            raise BadRecord(f"Review {review.review_id!r} has {made} corrections: the limit.")
        if not self._taggers.get(review.language):
            raise BadRecord(
                f"Review {review.review_id!r} is in a language ({review.language}) that has no "
                "tagger, so it has no tags to correct."
            )

    def _require_mention(self) -> None:
        field, start, end = self._given.span
        if not (self._unruled() or self._earlier(Dismissal)):
            raise BadRecord(
                f"Review {self._review.review_id!r} has no mention at {start} to {end} of its "
                f"{field}. Give a mention's span, or a polarity too to make one there."
            )


def _meant(review: TaggedReview, field: Field, start: int, end: int) -> Span:
    """The span that the tagger marks there, if any, since that is what it will offer next time."""
    return _first_span(corrections.targets(review, field, start, end), start, end)


def _first_span(mentions: list[Mention], start: int, end: int) -> Span:
    return (mentions[0].start, mentions[0].end) if mentions else (start, end)
