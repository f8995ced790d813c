"""What the learner is taught by one correction."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from ..tagger.reading import POLARITIES, Finding, Polarity
from .weights import Adjuster, Triple, chances_of, opinion_of


class Example(Struct, frozen=True):
    term: str
    opinion: str
    tagger: Triple
    """The tagger's own chances, before any weights."""
    polarity: Polarity
    """The right answer."""

    @classmethod
    def of(cls, finding: Finding, text: str, polarity: Polarity) -> Self:
        return cls(finding.term, opinion_of(finding, text), chances_of(finding), polarity)


def correctness(adjuster: Adjuster, examples: Sequence[Example]) -> list[bool]:
    """For each example, whether these weights get it right."""
    if not examples:
        return []
    chances = adjuster.chances(
        [example.tagger for example in examples],
        [example.term for example in examples],
        [example.opinion for example in examples],
    )
    answers = zip(chances.argmax(axis=1), examples, strict=True)
    return [POLARITIES[answer] == example.polarity for answer, example in answers]
