"""What the tagger finds in one text. Offsets count code points in the text as it was sent."""

from typing import Literal, get_args

from msgspec import Struct

Polarity = Literal["negative", "neutral", "positive"]
POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
Span = tuple[int, int]


class Finding(Struct, array_like=True, gc=False):
    """A term with its opinion words or, if `implicit`, praise or a complaint that has no term.

    An implicit finding spans its opinion words or, if it has none, its whole clause.
    """

    start: int
    end: int
    term: str
    """Exactly `text[start:end]`."""
    opinion: str | None
    implicit: bool
    polarity: Polarity
    score: float
    confidence: float
    product_like: float
    """From 0 to 1: how much more this reads as the product itself than as a part of it."""
    sentence: Span
    clause: Span | None = None
    """None where the span was given, or was found by a release that read no clauses."""


class Reading(Struct, array_like=True, gc=False):
    """One text's findings, in order, with its sentences and their mean sentiment from -1 to 1."""

    findings: list[Finding]
    sentences: list[Span]
    score: float
