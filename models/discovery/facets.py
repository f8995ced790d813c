"""Make facets for the aspects that no seed facet covers, from the vectors of their terms."""

from collections.abc import Container

import numpy as np

from ..lexicon.lexicon import Facet
from .corpus import Corpus
from .grouping import Core, Group
from .seed_aspects import seed_aspects_for

_VOCABULARY = 3000
_MOST_WORDS = 200
_UNRELATED = 0.25
"""The cosine with an aspect's centre at which a word says nothing for it."""
_STEEPNESS = 12
_RIVALRY = 0.5
"""A word counts for less if it is nearer to another aspect."""
_OWN_BIAS, _FOUND_BIAS = -4.5, -5.5
"""The shop's own aspects take a clause on less evidence than those that were discovered."""


def nearby_word_facets(
    names: list[str], groups: list[Group], core: Core, corpus: Corpus, products: Container[str]
) -> list[Facet]:
    """For each group of terms, the corpus's words weighed by how near they lie to its centre."""
    is_generic = seed_aspects_for(corpus.language).is_generic
    words = [w for w in corpus.vocabulary[:_VOCABULARY] if not is_generic(w) and w not in products]
    centres = np.array([core.centre(group.terms) for group in groups])
    cosines = core.space.embed(words) @ centres.T * core.space.trust
    cosines -= _RIVALRY * (cosines.max(axis=1, keepdims=True) - cosines)
    facets = []
    for name, group, own in zip(names, groups, cosines.T, strict=True):
        weights = (_STEEPNESS * (own - _UNRELATED)).astype(float).round(1)
        nearest = np.argsort(-weights, kind="stable")[:_MOST_WORDS].tolist()
        kept = {words[at]: weights.item(at) for at in nearest if weights[at] > 0}
        facets.append(Facet(name, _OWN_BIAS if group.is_own else _FOUND_BIAS, kept))
    return facets
