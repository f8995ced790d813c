"""Term vectors that join general meaning with the way that one category's reviews use a term."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Self

import numpy as np

from ...arrays import Floats, unit
from ..corpus import Corpus
from ..encoder import load_encoder
from ..options import BuildOptions
from ..vectors import Centred, WordVectors, word_vectors
from .seed_aspects import SeedAspect, seed_list_for

FACET_VOCABULARY = 3000
"""How many of a corpus's commonest words may get a weight in a facet."""
_COMMON_WORDS = 1000
_CORE_TERMS = 700
_MULTILINGUAL_COSINE_SCALE = 0.72
"""The multilingual encoder finds short, unrelated words alike, so its cosines count for less."""
_LOCAL_SHARE = 0.45
_HALF_SHARE_WORDS = 50_000
"""Vectors that are trained on this many words get half of their full share."""
_MOST_EPOCHS = 12
"""A small corpus's own vectors count for little here, so training them longer gains nothing."""


class TermSpace:
    """The encoder's vectors beside the corpus's own, centred so that unrelated terms score 0."""

    def __init__(self, corpus: Corpus, general: WordVectors, local: WordVectors) -> None:
        common = corpus.vocabulary[:_COMMON_WORDS]
        self._local = Centred(local, common)
        self._general = Centred(general, common)
        self._broad = Centred(general, seed_list_for(corpus.language).all_terms or common)
        self._local_share = (
            _LOCAL_SHARE * len(corpus.words) / (len(corpus.words) + _HALF_SHARE_WORDS)
        )
        self.cosine_scale = _MULTILINGUAL_COSINE_SCALE if corpus.rules.multilingual_encoder else 1
        """What a cosine is multiplied by before it is compared with a threshold."""

    @classmethod
    def learn(cls, corpus: Corpus, options: BuildOptions, report: Callable[[float], None]) -> Self:
        """Train word vectors on one core while the encoder, which remembers, runs on another."""
        needed_later = [
            *corpus.vocabulary[:FACET_VOCABULARY],
            *seed_list_for(corpus.language).all_terms,
            *islice(corpus.term_counts, _COMMON_WORDS),
        ]
        report(0.1)
        encoder = load_encoder(options.encoder)
        with ThreadPoolExecutor(1) as other_core:
            embedded = other_core.submit(encoder.embed, needed_later)
            local = word_vectors(corpus, options, _MOST_EPOCHS)
            report(0.5)
        embedded.result()
        report(0.7)
        return cls(corpus, encoder, local)

    def embed(self, phrases: Sequence[str]) -> Floats:
        """Embed phrases by what sets them apart within this category: a cuff from a collar."""
        return self._join(self._general, phrases)

    def embed_broadly(self, phrases: Sequence[str]) -> Floats:
        """Embed phrases by what sets them apart from all seed aspects, so dishes look alike."""
        return self._join(self._broad, phrases)

    def _join(self, general: WordVectors, phrases: Sequence[str]) -> Floats:
        shares = (general, 1 - self._local_share), (self._local, self._local_share)
        return unit(np.hstack([source.embed(phrases) * share**0.5 for source, share in shares]))


class CoreTerms:
    """The terms that are clustered, with their vectors: the heaviest, and the seed aspects' own."""

    def __init__(
        self, term_weights: Mapping[str, float], seeds: list[SeedAspect], space: TermSpace
    ) -> None:
        seed_terms = [
            term
            for seed in seeds
            for term in seed.all_terms
            if seed.user_defined or term in term_weights
        ]
        self.terms = list(dict.fromkeys([*list(term_weights)[:_CORE_TERMS], *seed_terms]))
        self.rows = {term: row for row, term in enumerate(self.terms)}
        # The square root keeps one common term from deciding where its whole cluster lies.
        self.weights = np.sqrt([term_weights.get(term, 1) for term in self.terms], dtype=np.float32)
        self.space = space
        self.vectors = space.embed(self.terms)
        self.weighted: Floats = self.vectors * self.weights[:, None]
        self.weighted_broadly: Floats = space.embed_broadly(self.terms) * self.weights[:, None]

    def rows_of(self, terms: Iterable[str]) -> list[int]:
        return [self.rows[term] for term in terms if term in self.rows]

    def centroid(self, terms: Iterable[str]) -> Floats:
        return unit(self.weighted[self.rows_of(terms)].sum(axis=0))
