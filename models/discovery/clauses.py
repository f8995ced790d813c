"""What the seed facets make of a corpus's clauses. They read only English."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from ..arrays import Floats
from ..lexicon.facets import TENTHS, FacetScorer, seed_facet_table
from ..lexicon.lexicon import Facet
from ..tagger.analysis import sigmoid
from .corpus import Corpus
from .seed_aspects import Anchor

_MOST_MENTIONS = 60_000
_COMPLAINT_WEIGHT = 2
"""Complaints are rarer than praise, and matter more."""
_PRIOR_ROUNDS, _PRIOR_SAY, _PRIOR_RANGE = 3, 0.5, (-2, 0.5)
_TELLING_WEIGHT = 1.5


class Clauses:
    """The clause of each mention, scored by facets whose biases are fitted to the category."""

    def __init__(self, corpus: Corpus) -> None:
        self._names = seed_facet_table().names if corpus.language == "en" else []
        text_of = corpus.text_of_sentence.tolist()
        self._thinning = 1 + len(corpus.findings) // _MOST_MENTIONS
        said = [m for m in corpus.findings[:: self._thinning] if m.finding.clause and self._names]
        scorer = FacetScorer([Facet(name, seed_aspect=name) for name in self._names])
        spans = ((text_of[m.sentence], m.finding.clause or (0, 0)) for m in said)
        logits = scorer.logits([corpus.texts[at][start:end] for at, (start, end) in spans])
        self._biases = _category_biases(logits)
        self._chances = sigmoid(logits + self._biases)
        sides = np.array([mention.finding.polarity for mention in said], str)
        self._weights = (sides == "positive") + _COMPLAINT_WEIGHT * (sides == "negative")
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, mention in enumerate(said):
            self._rows[mention.term].append(row)

    def unnamed(self, products: Iterable[str]) -> Counter[str]:
        """The weight of each facet's clear praise and complaints that name only the product."""
        if not (rows := self._rows_of(["", *products])):
            return Counter()
        weights = self._weights[rows] * (self._chances[rows].max(axis=1) > 0.5) * self._thinning
        sums = np.bincount(self._chances[rows].argmax(axis=1), weights, len(self._names))
        return Counter(dict(zip(self._names, map(int, sums), strict=True)))

    def share(self, terms: Iterable[str], anchors: Iterable[Anchor]) -> float | None:
        """How much of what is said of these terms is about those anchors; None if unknown."""
        facets = [self._names.index(each.key) for each in anchors if each.key in self._names]
        rows = self._rows_of(terms)
        if not facets or not rows:
            return None
        return float(self._chances[np.ix_(rows, facets)].max(axis=1).mean())

    def facets(self, anchors: Iterable[Anchor], products: Collection[str] = ()) -> list[Facet]:
        """The anchors' facets. A product's name says nothing in them: a "box" is not packaging."""
        facets = []
        for anchor in (each for each in anchors if each.key in self._names):
            table, column = seed_facet_table(), self._names.index(anchor.key)
            weights = table.weights[: len(table.words), column] / TENTHS
            telling = np.flatnonzero(weights > _TELLING_WEIGHT).tolist()
            muted = {
                table.words[at]: -weights.item(at) for at in telling if table.words[at] in products
            }
            bias = round(self._biases.item(column), 1)
            facets.append(Facet(anchor.key, bias, muted, anchor.key, overrules=anchor.overrules))
        return facets

    def _rows_of(self, terms: Iterable[str]) -> list[int]:
        return sorted(row for term in terms for row in self._rows.get(term, ()))


def _category_biases(logits: Floats) -> Floats:
    """Expectation-maximisation of the facets' shares: "cold" means one thing in a restaurant."""
    biases = np.zeros(logits.shape[1], np.float32)
    for _ in range(_PRIOR_ROUNDS if logits.size else 0):
        odds = np.exp(logits + biases - logits.max(axis=1, keepdims=True))
        shares = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)
        biases = (_PRIOR_SAY * np.log(shares * len(shares) + 1e-9)).clip(*_PRIOR_RANGE).round(1)
    return biases
