"""The first stage: reviews in, tagged reviews out. It reads published versions, and no more."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import asdict

from ..models.lexicon.matcher import Matcher
from ..models.sentiment.rating import overall_polarity, refined_rating
from ..models.sentiment.weights import Adjuster
from ..models.tagger.reading import Reading
from ..models.tagger.tagger import Tagger
from ..models.tagger.taggers import Taggers
from ..models.text.detection import detect_language, script_language
from .events import Field, Mention, Review, Shelf, TaggedReview, deletion_marker


@dataclass(frozen=True, slots=True)
class Published:
    """The frozen versions that shape one shelf's tags."""

    lexicon: str | None = None
    matcher: Matcher | None = None
    sentiment: str | None = None
    adjuster: Adjuster | None = None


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
            if published.adjuster:
                published.adjuster.adjust(
                    (reading, reviews[at].text_of(field))
                    for at in members
                    for field, reading in readings[at].items()
                )
            for at in members:
                tagged[at] = _tag(reviews[at], shelf.language, readings[at], tagger, published)
        return [tagged[at] for at in range(len(reviews))]

    def _read(
        self, reviews: Sequence[Review], shelves: dict[Shelf, list[int]]
    ) -> list[dict[Field, Reading]]:
        """Run each language's tagger once, over all its titles and texts."""
        places: dict[str, list[tuple[int, Field]]] = defaultdict(list)
        for shelf, members in shelves.items():
            places[shelf.language] += [
                (at, each) for at in members for each in _fields(reviews[at])
            ]
        readings: list[dict[Field, Reading]] = [{} for _ in reviews]
        for language, fields in places.items():
            if tagger := self.taggers.get(language):
                texts = [reviews[at].text_of(field) for at, field in fields]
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
        return deletion_marker(review)
    mentions = []
    for field, reading in readings.items():
        text = review.text_of(field)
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
    findings = [found for reading in readings.values() for found in reading.findings]
    tone = _tone(readings.values())
    polarity = overall_polarity([found.polarity for found in findings], review.rating, tone)
    if published.adjuster and tone is not None:
        tone = published.adjuster.refine(tone, findings)
    own_fields = asdict(review)
    own_fields.update(
        language=language,
        lexicon=published.lexicon,
        model=tagger.card.label if tagger else None,
        sentiment=published.sentiment,
        corrections=0,
        polarity=polarity,
        refined_rating=refined_rating(review.rating, tone),
        mentions=mentions,
    )
    return TaggedReview(**own_fields)


def _tone(readings: Collection[Reading]) -> float | None:
    """The mean score of all the sentences."""
    sentences = sum([len(reading.sentences) for reading in readings])
    total = sum([reading.score * len(reading.sentences) for reading in readings])
    return total / sentences if sentences else None
