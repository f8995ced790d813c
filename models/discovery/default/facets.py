"""Give each aspect its facets, which are logistic models that recognise clauses about it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable

import numpy as np

from ...arrays import Floats
from ...lexicon.facets import TENTHS, FacetScorer, seed_facet_table
from ...lexicon.lexicon import Facet
from ...tagger.analysis import sigmoid
from ..corpus import Corpus
from .clustering import Cluster
from .seed_aspects import SeedAspect, seed_list_for
from .term_vectors import FACET_VOCABULARY, CoreTerms

_MOST_MENTIONS = 60_000
_COMPLAINT_WEIGHT = 2
"""Complaints are rarer than praise, and matter more."""
_PRIOR_ROUNDS, _PRIOR_WEIGHT, _PRIOR_RANGE = 3, 0.5, (-2, 0.5)
_STRONG_WEIGHT = 1.5
_MOST_WORDS = 200
_UNRELATED = 0.25
"""The cosine with a cluster's centroid at which a word is no evidence for it."""
_STEEPNESS = 12
_RIVAL_PENALTY = 0.5
"""How much a word loses for being nearer to another cluster."""
_USER_DEFINED_BIAS, _DISCOVERED_BIAS = -4.5, -5.5
"""The shop's own aspects take a clause on less evidence than those that were discovered."""


class ClauseScores:
    """The chance that each mention's clause is about each seed aspect, by the bundled facets.

    The facets' biases are fitted to the corpus. In a language that they cannot read, there are
    no scores.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._names = seed_facet_table().names if corpus.rules.has_seed_facets else []
        text_of = corpus.text_of_sentence.tolist()
        self._stride = 1 + len(corpus.findings) // _MOST_MENTIONS
        sample = [m for m in corpus.findings[:: self._stride] if m.finding.clause and self._names]
        scorer = FacetScorer([Facet(name, seed_aspect=name) for name in self._names])
        spans = ((text_of[m.sentence], m.finding.clause or (0, 0)) for m in sample)
        logits = scorer.logits([corpus.texts[at][start:end] for at, (start, end) in spans])
        self._biases = _category_biases(logits)
        self._chances = sigmoid(logits + self._biases)
        sides = np.array([mention.finding.polarity for mention in sample], str)
        self._weights = (sides == "positive") + _COMPLAINT_WEIGHT * (sides == "negative")
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, mention in enumerate(sample):
            self._rows[mention.term].append(row)

    def termless_weights(self, products: Iterable[str]) -> Counter[str]:
        """Weigh, by seed aspect, the praise and complaints that name no term but the product."""
        if not (rows := self._rows_of(["", *products])):
            return Counter()
        weights = self._weights[rows] * (self._chances[rows].max(axis=1) > 0.5) * self._stride
        sums = np.bincount(self._chances[rows].argmax(axis=1), weights, len(self._names))
        return Counter(dict(zip(self._names, map(int, sums), strict=True)))

    def share(self, terms: Iterable[str], seeds: Iterable[SeedAspect]) -> float | None:
        """Return the share of these terms' clauses that is about those seeds, if it is known."""
        facets = [self._names.index(each.key) for each in seeds if each.key in self._names]
        rows = self._rows_of(terms)
        if not facets or not rows:
            return None
        return float(self._chances[np.ix_(rows, facets)].max(axis=1).mean())

    def facets(self, seeds: Iterable[SeedAspect], products: Collection[str] = ()) -> list[Facet]:
        """Return the seed aspects' bundled facets, each with its bias for this corpus.

        The weights of the `products` are cancelled: a television "box" is not packaging.
        """
        facets = []
        for seed in (each for each in seeds if each.key in self._names):
            table, column = seed_facet_table(), self._names.index(seed.key)
            weights = table.weights[: len(table.words), column] / TENTHS
            strong = np.flatnonzero(weights > _STRONG_WEIGHT).tolist()
            cancelled = {
                table.words[at]: -weights.item(at) for at in strong if table.words[at] in products
            }
            bias = round(self._biases.item(column), 1)
            facets.append(Facet(seed.key, bias, cancelled, seed.key, overrules=seed.overrules))
        return facets

    def _rows_of(self, terms: Iterable[str]) -> list[int]:
        return sorted(row for term in terms for row in self._rows.get(term, ()))


def nearest_word_facets(
    names: list[str],
    clusters: list[Cluster],
    core: CoreTerms,
    corpus: Corpus,
    products: Container[str],
) -> list[Facet]:
    """Make a facet for each cluster, which weighs words by their nearness to its centroid."""
    is_generic = seed_list_for(corpus.language).is_generic
    common = corpus.vocabulary[:FACET_VOCABULARY]
    words = [word for word in common if not is_generic(word) and word not in products]
    centroids = np.array([core.centroid(cluster.terms) for cluster in clusters])
    cosines = core.space.embed(words) @ centroids.T * core.space.cosine_scale
    cosines -= _RIVAL_PENALTY * (cosines.max(axis=1, keepdims=True) - cosines)
    facets = []
    for name, cluster, own in zip(names, clusters, cosines.T, strict=True):
        weights = (_STEEPNESS * (own - _UNRELATED)).astype(float).round(1)
        nearest = np.argsort(-weights, kind="stable")[:_MOST_WORDS].tolist()
        kept = {words[at]: weights.item(at) for at in nearest if weights[at] > 0}
        bias = _USER_DEFINED_BIAS if cluster.is_user_defined else _DISCOVERED_BIAS
        facets.append(Facet(name, bias, kept))
    return facets


def _category_biases(logits: Floats) -> Floats:
    """Fit each facet's prior by expectation-maximisation: in a restaurant, "cold" is the food."""
    biases = np.zeros(logits.shape[1], np.float32)
    for _ in range(_PRIOR_ROUNDS if logits.size else 0):
        odds = np.exp(logits + biases - logits.max(axis=1, keepdims=True))
        shares = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)
        biases = (_PRIOR_WEIGHT * np.log(shares * len(shares) + 1e-9)).clip(*_PRIOR_RANGE).round(1)
    return biases
