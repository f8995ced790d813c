"""Turn the tagger's findings into mentions of aspects, without running the tagger again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self

from msgspec.structs import asdict

from ...models.lexicon.filing import Filer
from ...models.lexicon.lexicon import Lexicon
from ...models.lexicon.spotting import Filed
from ...models.sentiment.rating import overall_polarity, refined_rating
from ...models.sentiment.weights import Adjuster
from ...models.tagger.reading import Finding
from ...models.tagger.taggers import Taggers
from ..events import Mention, Review, TaggedReview, deletion_event
from .definitions import DefinitionMatcher
from .extract import Extraction, extract
from .overriding import Overrider

_NO_RULES, _NO_DEFINITIONS = Overrider(), DefinitionMatcher()


@dataclass(frozen=True, slots=True)
class Assigner:
    """Turns findings into tagged reviews, with one corpus's lexicon, weights and rules.

    `lexicon` and `sentiment` are the labels of the versions that it was made from. With the
    defaults, mentions get no aspect.
    """

    lexicon: str | None = None
    matcher: Filer | None = None
    sentiment: str | None = None
    adjuster: Adjuster | None = None
    overrider: Overrider = _NO_RULES
    definitions: DefinitionMatcher = _NO_DEFINITIONS

    @classmethod
    def of(cls, lexicon: Lexicon | None) -> Self:
        """Make an assigner from a lexicon alone, with nothing learnt from corrections."""
        return (
            cls(lexicon.label, Filer(lexicon), definitions=DefinitionMatcher(lexicon))
            if lexicon
            else cls()
        )

    def assign(
        self, reviews: Sequence[Review], extractions: Sequence[Extraction]
    ) -> list[TaggedReview]:
        """Return each review with its mentions, its overall polarity and its refined rating.

        The learnt weights rescore the findings in place, so an extraction can be used only once.
        """
        if self.adjuster:
            self.adjuster.adjust(
                (reading, review.text_of(field))
                for review, extraction in zip(reviews, extractions, strict=True)
                for field, reading in extraction.readings()
            )
        read = [
            (review.text_of(field), reading.findings)
            for review, extraction in zip(reviews, extractions, strict=True)
            for field, reading in extraction.readings()
        ]
        if self.matcher:
            filed = iter(self.matcher.file([text for text, _ in read], [own for _, own in read]))
        else:
            filed = ([(found, None) for found in own] for _, own in read)
        tagged = list(map(self._tagged, reviews, extractions, repeat(filed)))
        for review in tagged:
            self.definitions.apply(review)
            self.overrider.override(review)
        return tagged

    def _tagged(
        self, review: Review, extraction: Extraction, filed: Iterator[list[Filed]]
    ) -> TaggedReview:
        """Build one tagged review, taking an item from `filed` for each field that was read."""
        if review.deleted:
            return deletion_event(review.review_id, review.category, review.language or "und")
        mentions = []
        findings: list[Finding] = []
        sentences, total_tone = 0, 0.0
        for field, reading in extraction.readings():
            findings += reading.findings
            sentences += len(reading.sentences)
            total_tone += reading.score * len(reading.sentences)
            mentions += [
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
                    found.clause,
                )
                for found, place in next(filed)
                # Stray opinion words that were stored with no clause had no check of their stance.
                if place or found.clause or not found.implicit
            ]
        tone = total_tone / sentences if sentences else None
        polarity = overall_polarity([found.polarity for found in findings], review.rating, tone)
        if self.adjuster and tone is not None:
            tone = self.adjuster.refine(tone, findings)
        fields = asdict(review)
        fields.update(
            language=extraction.language,
            lexicon=self.lexicon if extraction.model else None,
            model=extraction.model,
            sentiment=self.sentiment,
            corrections=0,
            polarity=polarity,
            refined_rating=refined_rating(review.rating, tone),
            mentions=mentions,
        )
        return TaggedReview(**fields)


def tag(
    taggers: Taggers, assigner_for: Callable[[str, str], Assigner], reviews: Sequence[Review]
) -> list[TaggedReview]:
    """Tag reviews without storing them. `assigner_for` takes a category and a language."""
    extractions = extract(taggers, reviews)
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, review in enumerate(reviews):
        members[review.category, extractions[at].language].append(at)
    tagged: dict[int, TaggedReview] = {}
    for names, own in members.items():
        assigned = assigner_for(*names).assign(
            [reviews[at] for at in own], [extractions[at] for at in own]
        )
        tagged.update(zip(own, assigned, strict=True))
    return [tagged[at] for at in range(len(reviews))]
