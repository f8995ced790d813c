"""A text that people have labelled: one line of a file for training, calibrating or scoring."""

from typing import Literal

from msgspec import Struct

from .reading import Polarity, Span


class Label(Struct, frozen=True):
    start: int
    end: int
    polarity: Polarity | Literal["conflict"]


class Opinion(Label, frozen=True):
    term: str | None = None
    """The words of the term that it is about."""


class Gold(Struct, frozen=True):
    text: str
    terms: list[Label] = []
    opinions: list[Opinion] | None = None
    """None if nobody marked opinions, as against finding none."""
    clauses: list[Label] | None = None
    """Complaints and praise of the product reviewed. A clause that holds both is a "conflict"."""
    rating: float | None = None

    def __post_init__(self) -> None:
        for label in (*self.terms, *(self.opinions or ()), *(self.clauses or ())):
            if not 0 <= label.start < label.end <= len(self.text):
                raise ValueError(
                    f"{label.start} to {label.end} is no span of {len(self.text)} characters"
                )

    @property
    def spans(self) -> list[Span]:
        return [(term.start, term.end) for term in self.terms]
