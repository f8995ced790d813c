"""Store users' corrections, and apply them on top of the tags that a review would have."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select, update

from ..models.lexicon.matcher import Matcher
from ..models.sentiment.overrides import Dismissal, Move, Ruling, Wording, changes_something
from ..models.sentiment.weights import Example
from ..models.tagger.reading import POLARITIES, Polarity, Span
from . import syndication
from .database.bulk import among, insert
from .database.schema import corrections, learners
from .events import Field, Mention, Review, TaggedReview
from .ingest.assign import Assigner
from .ingest.overriding import Overrider, weigh_again, without_repeats


class Filing(Struct, frozen=True):
    """A correction that moves or dismisses a mention, with how that mention read at the time."""

    ruling: Ruling
    wording: Wording
    opinion: str | None
    polarity: Polarity


class Aim(Struct, frozen=True):
    """Says which of the mentions that overlap a span a correction is meant for."""

    whole_clause: bool = False
    exclusive: bool = False
    """A mention of the other kind was there too, and so must never inherit the correction."""
    aspect_id: str | None = None
    """Where the lexicon files the one that is meant, if several share the span. Empty for none."""


class Correction(Struct, frozen=True):
    """One correction of a span. It has an `example` of its polarity, or else a `filing`."""

    corpus_key: int
    number: int
    """Orders the corrections of its corpus."""
    field: Field
    start: int
    end: int
    sentence: Span
    wording: str
    """The field's `fingerprint`. Under any other wording, the span would mean something else."""
    example: Example | None = msgspec.field(default=None, name="lesson")
    replaced: Polarity | None = None
    """What the mention said before it was first corrected, if there was a mention."""
    is_undo: bool = False
    """It corrects a mention back. It is never learnt, and acts only while the weights disagree."""
    filing: Filing | None = None
    aim: Aim = Aim()
    is_repeat: bool = False
    """It was made on another copy of a syndicated review, and is learnt only from that one."""

    @property
    def ruling(self) -> Ruling | None:
        """The move or the dismissal, or None if this corrects a polarity."""
        return self.filing.ruling if self.filing else None

    def holds_in(self, corpus_key: int) -> bool:
        """Return whether it applies to a review that is now in this corpus.

        A review may have been sent again under a category with other aspects, where a move means
        nothing.
        """
        return self.corpus_key == corpus_key or not isinstance(self.ruling, Move)

    def fits(self, review: Review) -> bool:
        """Return whether the review still has the text that this correction was made on."""
        return self.wording == fingerprint(review.text_of(self.field))


_decode = msgspec.json.Decoder(Correction).decode
_IN_ORDER = select(corrections.c.review_key, corrections.c.correction).order_by(
    corrections.c.corpus_key, corrections.c.number
)


def fingerprint(text: str) -> str:
    """Hash a title or a text, so that a correction can tell when it has been edited."""
    return blake2b(text.encode(), digest_size=8).hexdigest()


def of_reviews(db: Connection, review_keys: Iterable[int]) -> dict[int, list[Correction]]:
    """Load these reviews' corrections, by review key and oldest first."""
    found = defaultdict(list)
    if keys := list(review_keys):
        for key, stored in db.execute(_IN_ORDER.where(among(db, corrections.c.review_key, keys))):
            found[key].append(_decode(stored))
    return dict(found)


def of_review(db: Connection, review_key: int) -> list[Correction]:
    """Load one review's corrections, oldest first."""
    return of_reviews(db, [review_key]).get(review_key, [])


def to_learn(db: Connection, corpus_key: int) -> list[Correction]:
    """Load the corrections that a corpus's learner trains on, oldest first."""
    rows = db.execute(_IN_ORDER.where(corrections.c.corpus_key == corpus_key))
    made = (_decode(stored) for _, stored in rows)
    return [correction for correction in made if not (correction.is_undo or correction.is_repeat)]


def add(db: Connection, review_key: int, correction: Correction) -> None:
    """Store a correction of the review with this key."""
    row = correction.corpus_key, correction.number, review_key, msgspec.json.encode(correction)
    insert(db, corrections, [row])


def any_made(db: Connection) -> bool:
    """Return whether the database holds any correction."""
    return db.scalar(select(corrections.c.number).limit(1)) is not None


def inherit(db: Connection, arrivals: list[tuple[int, int, Review]]) -> list[int]:
    """Give new copies of a syndicated review its corrections, and return the keys that got any.

    Each arrival is a review with its key and its signature.
    """
    members = syndication.stored_members(db, {signature for _, signature, _ in arrivals})
    made = of_reviews(db, [member.key for member in members])
    corrected = defaultdict(list)
    for member in members:
        if member.key in made:
            corrected[member.signature].append(made[member.key])
    heirs = []
    for key, signature, review in arrivals:
        # Copies may differ in their spacing, and offsets hold only for the very same text.
        offered = ([each for each in own if each.fits(review)] for own in corrected[signature])
        if fitting := max(offered, key=len, default=None):
            heirs.append(key)
            for each in fitting:
                number = count_change(db, each.corpus_key)
                add(db, key, msgspec.structs.replace(each, number=number, is_repeat=True))
    return heirs


def withdraw(db: Connection, correction: Correction) -> None:
    """Delete a correction, and tell its corpus's learner to unlearn it."""
    column = corrections.c
    meant = column.corpus_key == correction.corpus_key, column.number == correction.number
    db.execute(delete(corrections).where(*meant))
    count_change(db, correction.corpus_key)


def count_change(db: Connection, corpus_key: int) -> int:
    """Count one more change for a corpus's learner to catch up with, and return its number."""
    own = learners.c.corpus_key == corpus_key
    if not db.execute(update(learners).where(own).values(changes=learners.c.changes + 1)).rowcount:
        insert(db, learners, [(corpus_key, 1, 0, 0, None, None, None)])
    return int(db.execute(select(learners.c.changes).where(own)).scalar_one())


def awaits_learning(db: Connection, corpus_key: int) -> bool:
    """Return whether corrections have been made or withdrawn since the learner last ran."""
    behind = select(learners.c.changes > learners.c.changes_learnt)
    return bool(db.scalar(behind.where(learners.c.corpus_key == corpus_key)))


def aim_at(review: TaggedReview, field: Field, start: int, end: int) -> Aim:
    """Decide whether a corrected span is meant for a whole clause's mention or for a term's.

    It means a whole clause if it is that clause's own span, or covers it and means no term.
    """
    touched = _touched(review, field, start, end)
    clauses = [each for each in touched if _is_whole_clause(each)]
    meant = targets(review, field, start, end, Aim(exclusive=True))
    meant = meant or [each for each in clauses if start <= each.start and each.end <= end]
    if meant and all(map(_is_whole_clause, meant)):
        return Aim(whole_clause=True, exclusive=len(touched) > len(clauses))
    return Aim(exclusive=bool(clauses))


def targets(review: TaggedReview, field: Field, start: int, end: int, aim: Aim) -> list[Mention]:
    """Find the mentions that a span overlaps or, failing that, whose opinion words it overlaps.

    One tagger may mark a term where another marked only its clause, so either may inherit.
    """
    touched, text = _touched(review, field, start, end), review.text_of(field)
    exact = [each for each in touched if (each.start, each.end) == (start, end)]
    if aim.aspect_id is not None:
        return [each for each in exact if (each.aspect_id or "") == aim.aspect_id]
    clauses = [each for each in touched if _is_whole_clause(each)]
    terms = [each for each in touched if not _is_whole_clause(each)] or [
        each
        for each in review.mentions
        if each.field == field and _touches_opinion(each, text, start, end)
    ]
    own, heirs = (clauses, terms) if aim.whole_clause else (terms, clauses)
    return exact or own or ([] if aim.exclusive else heirs)


def meant_by(review: TaggedReview, correction: Correction) -> list[Mention]:
    """Find the mentions that a stored correction applies to.

    These are its span's `targets` and, if a later tagger marks the opinion words as a mention of
    their own, that mention too.
    """
    field, filing, aim = correction.field, correction.filing, correction.aim
    found = targets(review, field, correction.start, correction.end, aim)
    if any(each.implicit for each in found) or not (filing and filing.opinion):
        return found
    start = review.text_of(field).find(filing.opinion, *correction.sentence)
    heirs = targets(review, field, start, start + len(filing.opinion), aim) if start >= 0 else []
    return found + [m for m in heirs if m.implicit and not (found and _is_whole_clause(m))]


def apply(review: TaggedReview, made: list[Correction], assigner: Assigner) -> None:
    """Apply corrections and learnt rules, in place, to a review that was assigned without rules."""
    made = [correction for correction in made if correction.fits(review)]
    # A correction of one of a span's several mentions lapses with that mention.
    made = [each for each in made if each.aim.aspect_id is None or meant_by(review, each)]
    review.corrections = sum(_set_polarity(review, each, assigner.matcher) for each in made)
    tone_is_wrong, overrider = review.corrections > 0, assigner.overrider
    for each in made:
        is_moved = isinstance(move := each.ruling, Move) and move.target and changes_something(move)
        if each.filing and is_moved and not meant_by(review, each):
            _give_polarity(_add_mention(review, each, assigner.matcher), each.filing.polarity)
    own = defaultdict(list)
    for each in made:
        for mention in meant_by(review, each):
            own[id(mention)].append(each)
    in_force: set[int] = set()
    kept = [m for m in review.mentions if _file(review, m, own[id(m)], overrider, in_force)]
    review.corrections += len(in_force)
    if tone_is_wrong or len(kept) < len(review.mentions):
        review.mentions = kept
        weigh_again(review)
    review.mentions = without_repeats(review.mentions)


def _set_polarity(review: TaggedReview, correction: Correction, matcher: Matcher | None) -> bool:
    """Apply a correction of polarity, and return whether it is in force.

    If the span has no mention, one is added.
    """
    if not (example := correction.example):
        return False
    meant = meant_by(review, correction)
    if correction.is_undo and all(mention.polarity == example.polarity for mention in meant):
        return False
    for mention in meant or [_add_mention(review, correction, matcher)]:
        _give_polarity(mention, example.polarity)
    return True


def _give_polarity(mention: Mention, polarity: Polarity) -> None:
    mention.polarity = polarity
    mention.score, mention.confidence = POLARITIES.index(polarity) - 1.0, 1.0


def _file(
    review: TaggedReview,
    mention: Mention,
    own: list[Correction],
    overrider: Overrider,
    in_force: set[int],
) -> bool:
    """Move a mention as the rules and then its own corrections say. Say whether it stays.

    A correction that only confirms the lexicon or the tagger is in force if it changes something.
    """
    filed = mention.aspect_id, mention.aspect, mention.sub_aspect
    stays = overrider.override_one(review, mention)
    for correction in own:
        before, ruling = (stays, mention.aspect_id), correction.ruling
        stays = not (isinstance(ruling, Dismissal) and ruling.upheld)
        if isinstance(ruling, Move):
            mention.aspect_id, mention.aspect, mention.sub_aspect = filed
            # If the right aspect has left the lexicon, all that is known is which one is wrong.
            is_gone = ruling.target and not overrider.placement(ruling.target)
            if not is_gone or mention.aspect_id == overrider.id_of(ruling.source):
                overrider.move(mention, ruling.target)
        if ruling and (changes_something(ruling) or before != (stays, mention.aspect_id)):
            in_force.add(correction.number)
    return stays


def _touched(review: TaggedReview, field: Field, start: int, end: int) -> list[Mention]:
    return [m for m in review.mentions if m.field == field and m.start < end and start < m.end]


def _is_whole_clause(mention: Mention) -> bool:
    return mention.implicit and not mention.opinion


def _touches_opinion(mention: Mention, text: str, start: int, end: int) -> bool:
    if not mention.opinion:
        return False
    reach = len(mention.opinion) - 1
    first, last = mention.sentence
    return mention.opinion in text[max(first, start - reach) : min(last, end + reach)]


def _add_mention(review: TaggedReview, correction: Correction, matcher: Matcher | None) -> Mention:
    """Add a neutral mention at a correction's span, and return it."""
    term = review.text_of(correction.field)[correction.start : correction.end]
    place = matcher.place_term(term) if matcher else None
    mention = Mention(
        field=correction.field,
        start=correction.start,
        end=correction.end,
        term=term,
        opinion=None,
        implicit=correction.aim.whole_clause,
        aspect_id=place.aspect_id if place else None,
        aspect=place.aspect if place else None,
        sub_aspect=place.sub_aspect if place else None,
        polarity="neutral",
        score=0.0,
        confidence=1.0,
        sentence=correction.sentence,
    )
    review.mentions.append(mention)
    review.mentions.sort(key=lambda each: (each.field == "text", each.start))
    return mention
