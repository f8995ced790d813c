"""Term vectors that join general meaning with the way that one category's reviews use a term."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from ..arrays import Floats, unit
from .corpus import Corpus
from .seed_aspects import seed_aspects_for
from .vectors import Centred, WordVectors

_COMMON_WORDS = 1000
_MULTILINGUAL_TRUST = 0.72
"""That encoder finds short, unrelated words alike, so its cosines count for less."""
_LOCAL_SHARE = 0.45
_ENOUGH_WORDS = 50_000
"""Vectors trained on this many words get half of their full share."""


def sure_to_be_embedded(corpus: Corpus) -> list[str]:
    """An encoder that is given these early will remember them."""
    terms = islice(corpus.term_counts, _COMMON_WORDS)
    return [*corpus.vocabulary[:3000], *_familiar_terms(corpus), *terms]


def _familiar_terms(corpus: Corpus) -> list[str]:
    return [term for each in seed_aspects_for(corpus.language).anchors for term in each.all_terms]


class TermSpace:
    """The encoder's vectors beside the corpus's own, centred so that unrelated terms score 0."""

    def __init__(self, corpus: Corpus, general: WordVectors, local: WordVectors) -> None:
        common = corpus.vocabulary[:_COMMON_WORDS]
        self._local = Centred(local, common)
        self._general = Centred(general, common)
        self._broad = Centred(general, _familiar_terms(corpus) or common)
        self.trust = 1 if corpus.language == "en" else _MULTILINGUAL_TRUST
        self._share = _LOCAL_SHARE * len(corpus.words) / (len(corpus.words) + _ENOUGH_WORDS)

    def embed(self, phrases: Sequence[str]) -> Floats:
        """What sets each phrase apart from this category's other words: a cuff from a collar."""
        return self._join(self._general, phrases)

    def embed_broadly(self, phrases: Sequence[str]) -> Floats:
        """What sets it apart from the aspects of all categories, so that dishes look alike."""
        return self._join(self._broad, phrases)

    def _join(self, general: WordVectors, phrases: Sequence[str]) -> Floats:
        shares = (general, 1 - self._share), (self._local, self._share)
        return unit(np.hstack([source.embed(phrases) * share**0.5 for source, share in shares]))
