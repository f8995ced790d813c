"""Cluster clauses, and find the words at each cluster's centre (AABSA's step 4)."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from ...arrays import Floats, unit

Labels = NDArray[np.integer]
_SILHOUETTE_SAMPLE = 2000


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


def centre_words(words: Sequence[Iterable[str]], vectors: Floats) -> dict[str, float]:
    """The words of one cluster's clauses, most central first.

    Each time that a word occurs, it earns its clause's cosine to the centre of the cluster.

    >>> vectors = np.array([[1, 0], [0.8, 0.6], [0, 1]], np.float32)
    >>> list(centre_words([["zip"], ["strap"], ["clasp", "strap"]], vectors))
    ['strap', 'zip', 'clasp']
    """
    importance: Counter[str] = Counter()
    cosines = (vectors @ unit(vectors.sum(axis=0))).tolist()
    for clause, cosine in zip(words, cosines, strict=True):
        for word in clause:
            importance[word] += cosine
    return dict(importance.most_common())


def _silhouette(vectors: Floats, labels: Labels) -> float:
    return float(silhouette_score(vectors, labels)) if len(set(labels.tolist())) > 1 else -1.0
