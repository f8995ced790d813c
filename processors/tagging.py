"""The first stage: reviews in, tagged reviews out. It reads published versions, and no more."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import asdict

from ..models.lexicon.matcher import Matcher
from ..models.tagger.reading import Polarity, Reading
from ..models.tagger.tagger import Tagger
from ..models.tagger.taggers import Taggers
from ..models.text.detection import detect_language, script_language
from .events import Field, Mention, Review, Shelf, TaggedReview

_CLEAR_TONE = 0.25
"""How far a text's mean sentence score must be from zero to count as praise or complaint."""
_MINORITY = 0.25
"""The share of a review's opinions that the other side needs to make it mixed."""


@dataclass(frozen=True, slots=True)
class Published:
    """The frozen versions that shape one shelf's tags."""

    lexicon: str | None = None
    matcher: Matcher | None = None


@dataclass(frozen=True, slots=True)
class Tagging:
    taggers: Taggers
    published: Callable[[Shelf], Published]
    """Asked once a batch for each shelf, so a new version is taken up between batches."""

    def process(self, reviews: Sequence[Review]) -> list[TaggedReview]:
        shelves: dict[Shelf, list[int]] = defaultdict(list)
        for at, review in enumerate(reviews):
            shelves[shelf_of(review)].append(at)
        readings = self._read(reviews, shelves)
        tagged: dict[int, TaggedReview] = {}
        for shelf, members in shelves.items():
            tagger = self.taggers.get(shelf.language)
            published = self.published(shelf) if tagger else Published()
            for at in members:
                tagged[at] = _tag(reviews[at], shelf.language, readings[at], tagger, published)
        return [tagged[at] for at in range(len(reviews))]

    def _read(
        self, reviews: Sequence[Review], shelves: dict[Shelf, list[int]]
    ) -> list[dict[Field, Reading]]:
        """Run each language's tagger once, over all its titles and texts."""
        places: dict[str, list[tuple[int, Field]]] = defaultdict(list)
        for shelf, members in shelves.items():
            places[shelf.language] += [(at, each) for at in members for each in _fields(reviews[at])]
        readings: list[dict[Field, Reading]] = [{} for _ in reviews]
        for language, fields in places.items():
            if tagger := self.taggers.get(language):
                texts = [getattr(reviews[at], field) for at, field in fields]
                given = (reviews[at].spans for at, _ in fields)
                spans = [None if s is None else [(g.start, g.end) for g in s] for s in given]
                for (at, field), reading in zip(fields, tagger.read(texts, spans), strict=True):
                    readings[at][field] = reading
        return readings


def shelf_of(review: Review) -> Shelf:
    words = f"{review.title}\n{review.text or ''}" if review.title else review.text or ""
    if review.spans is not None:
        return Shelf(review.category, script_language(words))
    return Shelf(review.category, detect_language(words, review.language))


def _fields(review: Review) -> tuple[Field, ...]:
    if not review.title or review.spans is not None:
        return ("text",) if review.text else ()
    return ("title", "text") if review.text else ("title",)


def _tag(
    review: Review,
    language: str,
    readings: dict[Field, Reading],
    tagger: Tagger | None,
    published: Published,
) -> TaggedReview:
    if review.deleted:
        return _deletion_marker(review, language)
    mentions = []
    for field, reading in readings.items():
        text = getattr(review, field)
        for found in reading.findings:
            place = published.matcher.place(found, text) if published.matcher else None
            if place or not found.implicit:
                mentions.append(
                    Mention(
                        field,
                        found.start,
                        found.end,
                        found.term,
                        found.opinion,
                        found.implicit,
                        place.aspect_id if place else None,
                        place.aspect if place else None,
                        place.sub_aspect if place else None,
                        found.polarity,
                        found.score,
                        found.confidence,
                        found.sentence,
                    )
                )
    own_fields = asdict(review)
    own_fields.update(
        language=language,
        lexicon=published.lexicon,
        model=tagger.card.label if tagger else None,
        polarity=_overall_polarity(list(readings.values()), review.rating),
        mentions=mentions,
    )
    return TaggedReview(**own_fields)


def _deletion_marker(review: Review, language: str) -> TaggedReview:
    """It keeps none of the review's words, whatever was sent with the deletion."""
    return TaggedReview(
        review_id=review.review_id,
        category=review.category,
        updated_at=review.updated_at,
        deleted=True,
        revision=review.revision,
        language=language,
        lexicon=None,
        model=None,
        polarity="neutral",
        mentions=[],
    )


def _overall_polarity(readings: list[Reading], rating: float | None) -> Polarity | Literal["mixed"]:
    sentences = sum(len(reading.sentences) for reading in readings)
    if sentences:
        tone = sum(reading.score * len(reading.sentences) for reading in readings) / sentences
    else:
        tone = 0 if rating is None else (rating - 3) / 2
    opinions = [found.polarity for reading in readings for found in reading.findings]
    praise = opinions.count("positive") + (tone > _CLEAR_TONE)
    complaints = opinions.count("negative") + (tone < -_CLEAR_TONE)
    if not praise + complaints:
        return "neutral"
    if min(praise, complaints) >= _MINORITY * (praise + complaints):
        return "mixed"
    return "positive" if praise > complaints else "negative"
