"""The corrections that users have made, and how they are stored.

`feedback.correcting` takes them in, and `ingest.corrected_tags` applies them to a review.
"""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select, update

from ..models.sentiment.overrides import Move, Ruling, Wording
from ..models.sentiment.weights import Example
from ..models.tagger.reading import Polarity, Span
from . import syndication
from .database.bulk import among, insert
from .database.schema import corrections, learners
from .events import Field, Review


class Refiling(Struct, frozen=True):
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
    filing: Refiling | None = None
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
