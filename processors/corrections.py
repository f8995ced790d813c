"""Stored corrections, and how they are laid over the tags that a review would otherwise have."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select, update

from ..models.lexicon.matcher import Matcher
from ..models.sentiment.lesson import Lesson
from ..models.sentiment.rating import overall_polarity, refined_rating
from ..models.tagger.reading import POLARITIES, Polarity, Span
from .database.bulk import among, insert
from .database.schema import corrections, learners
from .events import Field, Mention, Review, TaggedReview


class Correction(Struct, frozen=True):
    corpus_key: int
    number: int
    """Orders the corrections of its corpus."""
    field: Field
    start: int
    end: int
    sentence: Span
    wording: str
    """The field's `fingerprint`. Under any other wording, the span would mean something else."""
    lesson: Lesson
    replaced: Polarity | None = None
    """What the mention said before it was first corrected, if there was a mention."""
    is_undo: bool = False
    """It corrects a mention back. It is never learnt, and acts only while the weights disagree."""

    def fits(self, review: Review) -> bool:
        return self.wording == fingerprint(review.text_of(self.field))


_decode = msgspec.json.Decoder(Correction).decode
_IN_ORDER = select(corrections.c.review_key, corrections.c.correction).order_by(
    corrections.c.corpus_key, corrections.c.number
)


def fingerprint(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def of_reviews(db: Connection, review_keys: Iterable[int]) -> dict[int, list[Correction]]:
    """By review key, oldest first."""
    found = defaultdict(list)
    if keys := list(review_keys):
        for key, stored in db.execute(_IN_ORDER.where(among(db, corrections.c.review_key, keys))):
            found[key].append(_decode(stored))
    return dict(found)


def to_learn(db: Connection, corpus_key: int) -> list[Correction]:
    """A corpus's training examples, oldest first."""
    rows = db.execute(_IN_ORDER.where(corrections.c.corpus_key == corpus_key))
    made = (_decode(stored) for _, stored in rows)
    return [correction for correction in made if not correction.is_undo]


def add(db: Connection, review_key: int, correction: Correction) -> None:
    row = correction.corpus_key, correction.number, review_key, msgspec.json.encode(correction)
    insert(db, corrections, [row])


def withdraw(db: Connection, correction: Correction) -> None:
    column = corrections.c
    meant = column.corpus_key == correction.corpus_key, column.number == correction.number
    db.execute(delete(corrections).where(*meant))
    count_change(db, correction.corpus_key)


def count_change(db: Connection, corpus_key: int) -> int:
    """Tell a corpus's learner that it has something to learn or unlearn, and number that."""
    own = learners.c.corpus_key == corpus_key
    if not db.execute(update(learners).where(own).values(changes=learners.c.changes + 1)).rowcount:
        insert(db, learners, [(corpus_key, 1, 0, 0, None, None, None)])
    return int(db.execute(select(learners.c.changes).where(own)).scalar_one())


def targets(review: TaggedReview, field: Field, start: int, end: int) -> list[Mention]:
    """The mentions that a span means: those that it touches, or else whose opinion it does."""
    mentions = [mention for mention in review.mentions if mention.field == field]
    if touched := [each for each in mentions if each.start < end and start < each.end]:
        return touched
    return [each for each in mentions if _touches_opinion(each, review.text_of(field), start, end)]


def apply(review: TaggedReview, made: list[Correction], matcher: Matcher | None) -> None:
    """Put the corrections in force, in place. A span that means no mention becomes one."""
    if not (in_force := [correction for correction in made if _is_in_force(correction, review)]):
        return
    review.corrections = len(in_force)
    for correction in in_force:
        meant = targets(review, correction.field, correction.start, correction.end)
        if not meant:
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


def _is_in_force(correction: Correction, review: TaggedReview) -> bool:
    if not correction.fits(review):
        return False
    meant = targets(review, correction.field, correction.start, correction.end)
    disagree = any(mention.polarity != correction.lesson.polarity for mention in meant)
    return disagree or not correction.is_undo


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
