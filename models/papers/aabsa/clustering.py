"""Cut sentences into short, informative clauses, and cluster those (AABSA's steps 1 to 4)."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from ...arrays import Floats
from ...languages.by_script import is_content_word
from ..parser import Word

Labels = NDArray[np.integer]
_BREAKS = frozenset(["but", "although", "though", "however", "whereas", "while", "because", "yet"])
_MOST_WORDS = 24
_SILHOUETTE_SAMPLE = 2000


def informative_clauses(sentence: Sequence[Word]) -> Iterator[list[Word]]:
    """The parts between commas and contrasts that have a noun and say something more of it.

    >>> parts = {"strap": "NOUN", "buy": "NOUN"}
    >>> words = [Word(w, parts.get(w, "X"), 0) for w in "very good but the strap slips".split()]
    >>> [[word.form for word in clause] for clause in informative_clauses(words)]
    [['the', 'strap', 'slips']]
    """
    for is_break, group in groupby(sentence, lambda word: not word.form or word.form in _BREAKS):
        clause = [] if is_break else list(group)[:_MOST_WORDS]
        if nouns(clause) and sum(is_content_word(word.form) for word in clause) >= 2:
            yield clause


def nouns(words: Sequence[Word]) -> list[str]:
    """Return a clause's common nouns, which leaves out brand names."""
    return [word.form for word in words if word.part == "NOUN" and is_content_word(word.form)]


def cluster(vectors: Floats, sizes: Iterable[int], seed: int = 0) -> Labels:
    """K-means, at whichever of `sizes` has the best sum of ranks by silhouette and by BIC."""
    distinct = len(np.unique(vectors, axis=0))
    trials: list[Labels] = [
        KMeans(size, n_init=1, random_state=seed).fit_predict(vectors)
        for size in sizes
        if 2 <= size < distinct
    ]
    if not trials:
        return np.zeros(len(vectors), np.int32)
    sample = np.random.default_rng(seed).permutation(len(vectors))[:_SILHOUETTE_SAMPLE]
    silhouettes = [_silhouette(vectors[sample], labels[sample]) for labels in trials]
    ranks = rankdata(silhouettes) + rankdata([-bic(vectors, labels) for labels in trials])
    return trials[int(ranks.argmax())]


def bic(vectors: Floats, labels: Labels) -> float:
    """The Bayesian information criterion of round Gaussians of one width. Lower is better."""
    points, dimensions = vectors.shape
    clusters = [vectors[labels == label] for label in np.unique(labels)]
    scatter = sum(float(((rows - rows.mean(axis=0)) ** 2).sum()) for rows in clusters)
    variance = max(scatter / vectors.size, 1e-12)
    likelihood = sum(len(rows) * np.log(len(rows) / points) for rows in clusters)
    likelihood -= vectors.size / 2 * (np.log(2 * np.pi * variance) + 1)
    return float(len(clusters) * (dimensions + 1) * np.log(points) - 2 * likelihood)


def _silhouette(vectors: Floats, labels: Labels) -> float:
    return float(silhouette_score(vectors, labels)) if len(set(labels.tolist())) > 1 else -1.0
