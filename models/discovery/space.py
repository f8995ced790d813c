"""Term vectors that join general meaning with the way that one category's reviews use a term."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..topics.coherence import Centred
from .corpus import Corpus
from .encoder import unit
from .familiar import FAMILIAR
from .vectors import WordVectors

_LOCAL_SHARE = 0.45
_ENOUGH_WORDS = 50_000
"""Vectors trained on this many words get half of their full share."""


class TermSpace:
    """Joins the encoder's vectors with the corpus's own, centred so that unrelated terms score 0.

    The encoder's are centred on aspects of every kind. Centring them on this corpus's words would
    take away what a restaurant's dishes have in common.
    """

    def __init__(self, corpus: Corpus, general: WordVectors, local: WordVectors) -> None:
        self._general = Centred(general, [term for anchor in FAMILIAR for term in anchor.terms])
        self._local = Centred(local, corpus.vocabulary[:1000])
        self._share = _LOCAL_SHARE * len(corpus.words) / (len(corpus.words) + _ENOUGH_WORDS)

    def embed(self, phrases: Sequence[str]) -> Floats:
        general = self._general.embed(phrases) * (1 - self._share) ** 0.5
        return unit(np.hstack([general, self._local.embed(phrases) * self._share**0.5]))
