"""Whether there is enough to learn from. Asking loads nothing heavy."""

from .corpus import Corpus
from .options import TooFewReviews

MIN_REVIEWS = 30
_FEWEST_TERMS = 8


def require_min_corpus(corpus: Corpus, category: str) -> None:
    pairs = zip(corpus.texts, corpus.readings, strict=True)
    telling = len({text for text, reading in pairs if reading.findings})
    if telling < MIN_REVIEWS or len(corpus.term_counts) < _FEWEST_TERMS:
        raise TooFewReviews(
            f"Too few reviews of {category!r} to learn its aspects: {telling} different texts "
            f"name {len(corpus.term_counts)} terms. At least {MIN_REVIEWS} reviews that name "
            f"{_FEWEST_TERMS} terms between them are needed."
        )
