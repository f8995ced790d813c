"""Whether there is enough to learn from. Asking loads nothing heavy."""

from .corpus import Corpus
from .options import TooFewReviews

FEWEST_TEXTS = 30
_FEWEST_TERMS = 8


def require_enough(corpus: Corpus, category: str) -> None:
    pairs = zip(corpus.texts, corpus.readings, strict=True)
    telling = len({text for text, reading in pairs if reading.findings})
    if telling < FEWEST_TEXTS or len(corpus.term_counts) < _FEWEST_TERMS:
        raise TooFewReviews(
            f"Too few reviews of {category!r} to learn its aspects: {telling} different texts "
            f"name {len(corpus.term_counts)} terms. At least {FEWEST_TEXTS} reviews that name "
            f"{_FEWEST_TERMS} terms between them are needed."
        )
