"""Take in feedback: store or withdraw each correction, and fix its review at once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from sqlalchemy import Connection

from ...models.lexicon.lexicon import resolve_aspect_id
from ...models.sentiment.overrides import Dismissal, Move, Ruling
from ...models.sentiment.weights import Example
from ...models.tagger.reading import Polarity, Span
from ...models.tagger.taggers import Taggers
from .. import corrections, reviews, syndication
from ..alerts import revising
from ..corrections import Aim, Correction, Refiling
from ..decoding import BadRecord, parse_object
from ..decoding.limits import abbreviated
from ..decoding.values import identifier
from ..events import Field, Mention, TaggedReview
from ..ingest import corrected_tags
from ..ingest.extract import extract
from ..ingest.overriding import Overrider, wording_of
from ..ingest.published import assigner_of
from ..ingest.reassign import findings_of, reassign_review
from ..ingest.store import edited_spans
from ..lexicons import aspects_of
from ..reviews import StoredReview

_MOST_PER_REVIEW = 500
_SHAPE = (
    "A correction has a review_id, a field (title or text), a start, an end, and one or more of: "
    "a polarity (positive, neutral or negative, or null to withdraw), an aspect (a name, or null "
    "for none) and is_opinion (false or true)."
)


class Feedback(Struct, frozen=True, kw_only=True):
    """A correction of a span of a review: its polarity, its aspect, or that it is no opinion."""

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
    filed_under: str | UnsetType | None = UNSET
    """Of several mentions with this span, the one that has this aspect now, or null for none."""

    @property
    def span(self) -> tuple[Field, int, int]:
        """The field and the offsets that it corrects."""
        return self.field, self.start, self.end


class Refusal(NamedTuple):
    """Why the correction at this position in a batch was not applied."""

    position: int
    reason: str


def decode_feedback(record: bytes) -> Feedback:
    """Decode and check one JSON correction, or raise `BadRecord`."""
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
            stored = _checked(db, given)
            _Correcting(db, taggers, given, stored).run()
        except BadRecord as error:
            refusals.append(Refusal(position, str(error)))
        else:
            _correct_copies(db, taggers, given, stored)
    return refusals


def _correct_copies(
    db: Connection, taggers: Taggers, given: Feedback, stored: StoredReview
) -> None:
    """Make the same correction on every other copy of a syndicated review."""
    text = stored.review.text_of(given.field)
    for copy in reviews.with_keys(db, syndication.other_copies(db, stored.key)):
        if span := _same_words(text, (given.start, given.end), copy.review.text_of(given.field)):
            repeated = msgspec.structs.replace(given, start=span[0], end=span[1])
            with suppress(BadRecord):  # The tagger may have found no such mention in the copy.
                _Correcting(db, taggers, repeated, copy, is_repeat=True).run()


def _same_words(text: str, span: Span, copy: str) -> Span | None:
    """Find a span's words in a copy of its text, which may differ in spaces and letter case.

    >>> _same_words("Fine. Bad zip", (10, 13), "fine.   bad ZIP"), _same_words("Bad", (0, 3), "Ok")
    ((12, 15), None)
    """
    own, other = ([at for at, c in enumerate(each) if not c.isspace()] for each in (text, copy))
    if [text[at].lower() for at in own] != [copy[at].lower() for at in other]:
        return None
    within = [there for at, there in zip(own, other, strict=True) if span[0] <= at < span[1]]
    return span if text == copy else (within[0], within[-1] + 1)


def _checked(db: Connection, given: Feedback) -> StoredReview:
    """Load the review that is being corrected, and refuse a span that does not fit its text."""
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
            f"spans {abbreviated(words)}. Read it again; "
            "if those words are meant, give them as `term`."
        )
    return stored


def _predates_an_edit(db: Connection, given: Feedback, stored: StoredReview) -> bool:
    """Return whether a span may refer to the review's text as it was before an edit."""
    span = given.span
    edited = edited_spans(db, [stored.key]).get(stored.key, [])
    if span in edited:
        return True
    if span in [(each.field, each.start, each.end) for each in stored.review.mentions]:
        return False
    return any(
        at == given.field and start < given.end and given.start < end for at, start, end in edited
    )


class _Sharer(NamedTuple):
    """One of several mentions with one span, as the rules and corrections have left it."""

    mention: Mention
    is_shown: bool


class _Correcting:
    """Applies one record of feedback. A span keeps only the latest correction of each kind."""

    def __init__(
        self,
        db: Connection,
        taggers: Taggers,
        given: Feedback,
        stored: StoredReview,
        *,
        is_repeat: bool = False,
    ) -> None:
        self._db, self._taggers, self._given, self._is_repeat = db, taggers, given, is_repeat
        self._key, self._corpus, _, self._review = stored
        self._assigner = assigner_of(db, self._corpus)
        self._made = self._stored_corrections()
        self._aim = self._take_aim()

    def run(self) -> None:
        """Apply the record. Every check that can refuse it comes before the first change."""
        given = self._given
        aspect_id = self._aspect_named(given.aspect) if isinstance(given.aspect, str) else None
        if sharers := self._sharing_the_span():
            self._choose_among(sharers, aspect_id)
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

    def _take_aim(self) -> Aim:
        """Decide which of the mentions at the span the record is meant for.

        The stored review is tried second, since it may show a mention that only a move keeps, or
        that an old tagger made.
        """
        span = self._given.span
        aims = []
        for review in self._before_filings(), self._review:
            aims.append(aim := corrected_tags.aim_at(review, *span))
            if corrected_tags.targets(review, *span, aim):
                return aim
        return aims[0]

    def _sharing_the_span(self) -> dict[str, _Sharer]:
        """Return the mentions with exactly this span by aspect id, if there are several."""
        review, span = self._before_filings(), self._given.span
        own = {m.aspect_id or "": m for m in review.mentions if (m.field, m.start, m.end) == span}
        if len(own) < 2:
            return {}
        filings = [each for each in self._made if each.filing and each.holds_in(self._corpus.key)]
        corrected_tags.apply(review, filings, self._assigner)
        shown = set(map(id, review.mentions))
        return {filed: _Sharer(each, id(each) in shown) for filed, each in own.items()}

    def _choose_among(self, sharers: dict[str, _Sharer], target: str | None) -> None:
        """Narrow the correction to one of the mentions that share its span, if it must be.

        A move takes one mention, and never to an aspect that another has. Any other correction may
        take them all.
        """
        given = self._given
        now = {filed: each.mention.aspect_id or "" for filed, each in sharers.items()}
        shown = [filed for filed, each in sharers.items() if each.is_shown]
        names = ", ".join(sharers[filed].mention.aspect or "null" for filed in shown or sharers)
        is_move = given.aspect is not UNSET
        holders = [filed for filed in shown if is_move and now[filed] == (target or "")]
        if given.filed_under is not UNSET:
            named = self._aspect_named(given.filed_under) if given.filed_under else ""
            # A record that is sent again names the aspect that its mention has since left.
            chosen = [at for at in (*shown, *sharers) if now[at] == named] or [
                at for at in sharers if at == named
            ]
        elif is_move:
            chosen = holders or (shown if len(shown) == 1 else [])
        else:
            return
        if not chosen:
            raise BadRecord(
                f"Several mentions span {given.start} to {given.end} of review "
                f"{given.review_id!r}. Say which is meant with `filed_under`, one of: {names}."
            )
        if holders and chosen[0] not in holders:
            raise BadRecord(
                "These words count under that aspect already. If they should count only there, "
                "say that this mention is not an opinion."
            )
        self._aim = msgspec.structs.replace(self._aim, aspect_id=chosen[0])

    def _set_polarity(self, polarity: Polarity) -> None:
        """Correct the span's polarity. Setting it back to what it was undoes the correction."""
        earlier, field = self._earlier(None), self._given.field
        example = earlier[-1].example if self._covers_as_much(earlier) else None
        if example and example.polarity == polarity:
            return
        said = {each.polarity for each in self._shown()}
        replaced = earlier[0].replaced if earlier else said.pop() if len(said) == 1 else None
        text, tagger = self._review.text_of(field), self._taggers.get(self._review.language)
        assert tagger
        [finding] = tagger.read([text], [[self._span_meant(self._review)]])[0].findings
        self._replace(
            earlier,
            sentence=finding.sentence,
            example=Example.of(finding, text, polarity),
            replaced=replaced,
            is_undo=bool(earlier) and polarity == replaced,
        )

    def _move(self, aspect_id: str | None) -> None:
        """Move the span's mention to this aspect, unless it is there already."""
        shown, filed = self._shown(), self._unruled()
        if shown and all(each.aspect_id == aspect_id for each in shown):
            return
        if filed:
            reference = self._assigner.overrider.reference
            self._rule(filed[0], Move(reference(filed[0].aspect_id), reference(aspect_id)))

    def _dismiss(self, *, upheld: bool) -> None:
        """Record that the span is no opinion or, if not `upheld`, that it is one after all."""
        earlier = self._earlier(Dismissal)
        if self._covers_as_much(earlier) and earlier[-1].ruling == Dismissal(upheld):
            return
        if (upheld or earlier or not self._shown()) and (found := self._unruled()):
            self._rule(found[0], Dismissal(upheld))
        else:
            self._replace(earlier)

    def _covers_as_much(self, earlier: list[Correction]) -> bool:
        """Return whether the latest of these corrections is meant for the same mentions."""
        return bool(earlier) and earlier[-1].aim.aspect_id == self._aim.aspect_id

    def _rule(self, mention: Mention, ruling: Ruling) -> None:
        """Store a move or a dismissal of a mention, in place of any earlier one of that kind."""
        wording = wording_of(self._review, mention)
        filing = Refiling(ruling, wording, mention.opinion, mention.polarity)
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
            new |= {"wording": wording, "aim": self._aim, "is_repeat": self._is_repeat}
            correction = Correction(self._corpus.key, number, field, start, end, **new)
            corrections.add(db, self._key, correction)
        reassign_review(db, self._corpus, self._key, partial(extract, self._taggers))
        revising.revise(db, [self._review.review_id])
        self._review = reviews.with_keys(db, [self._key])[0].review
        self._made = self._stored_corrections()

    def _shown(self) -> list[Mention]:
        """Return the mentions that are meant, as the stored review shows them now."""
        if self._aim.aspect_id is None:
            return self._targets(self._review)
        sharer = self._sharing_the_span()[self._aim.aspect_id]
        return [sharer.mention] if sharer.is_shown else []

    def _unruled(self) -> list[Mention]:
        """Return the span's mentions as the lexicon files them, or as shown if it has none."""
        return self._targets(self._before_filings()) or self._shown()

    def _targets(self, review: TaggedReview) -> list[Mention]:
        return corrected_tags.targets(review, *self._given.span, self._aim)

    def _span_meant(self, review: TaggedReview) -> Span:
        """Return the span that the tagger marks there, if any, as it will do so next time."""
        return _first_span(self._targets(review), self._given.start, self._given.end)

    def _before_filings(self) -> TaggedReview:
        """Tag the review as if no rule or correction moved or dismissed its mentions."""
        assigner = replace(self._assigner, overrider=Overrider())
        stored = findings_of(self._db, self._corpus, self._key)
        findings = [stored] if stored else extract(self._taggers, [self._review])
        [review] = assigner.assign([self._review], findings)
        corrected_tags.apply(review, [each for each in self._made if each.example], assigner)
        return review

    def _earlier(self, kind: type[Ruling] | None) -> list[Correction]:
        """List the span's corrections with this kind of ruling or, for None, of its polarity."""
        own = [
            each
            for each in self._made
            if each.field == self._given.field and each.fits(self._review)
            if (isinstance(each.ruling, kind) if kind else each.example)
            if self._aim.aspect_id in (None, each.aim.aspect_id)
        ]
        if not own:
            return []
        # A dismissed mention is not in the stored review.
        review = self._before_filings()
        span = self._span_meant(review)
        return [
            each
            for each in own
            if span == _first_span(corrected_tags.meant_by(review, each), each.start, each.end)
        ]

    def _stored_corrections(self) -> list[Correction]:
        return corrections.of_review(self._db, self._key)

    def _aspect_named(self, wanted: str) -> str:
        live = aspects_of(self._db, self._corpus).live.values()
        if aspect_id := resolve_aspect_id({each.aspect_id: each.name for each in live}, wanted):
            return aspect_id
        choices = ", ".join(each.name for each in live)
        cure = f"Choose from {choices}, or null for none." if live else "It has no lexicon yet."
        raise BadRecord(f"{self._corpus} has no aspect {abbreviated(wanted)}. {cure}")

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


def _first_span(mentions: list[Mention], start: int, end: int) -> Span:
    return (mentions[0].start, mentions[0].end) if mentions else (start, end)
