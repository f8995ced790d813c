"""What the learner is taught by one correction."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from ..tagger.reading import POLARITIES, Finding, Polarity
from .weights import Adjuster, Triple, chances_of, opinion_of


class Lesson(Struct, frozen=True):
    term: str
    opinion: str
    tagger: Triple
    """The tagger's own chances, before any weights."""
    polarity: Polarity
    """The right answer."""

    @classmethod
    def of(cls, finding: Finding, text: str, polarity: Polarity) -> Self:
        return cls(finding.term, opinion_of(finding, text), chances_of(finding), polarity)


def marks(adjuster: Adjuster, lessons: Sequence[Lesson]) -> list[bool]:
    """For each lesson, whether these weights get it right."""
    if not lessons:
        return []
    chances = adjuster.chances(
        [lesson.tagger for lesson in lessons],
        [lesson.term for lesson in lessons],
        [lesson.opinion for lesson in lessons],
    )
    answers = zip(chances.argmax(axis=1), lessons, strict=True)
    return [POLARITIES[answer] == lesson.polarity for answer, lesson in answers]
