"""Drop, trim, split and merge topics by clustering their words (algorithm 2 of the paper)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import DBSCAN

from ...discovery.vectors import WordVectors
from ...languages.by_script import is_content_word
from .search import coherence

Topic = dict[str, float]

_FEWEST_WORDS = 4
_FEWEST_NEIGHBOURS = 8
_RIVAL_SIZE = 0.5
"""A cluster this large beside a topic's largest is a second meaning; a smaller one is noise."""
_SAME_MEANING = 0.85
"""Two topics are one if their words are nearly as close to each other's as to their own."""


@dataclass(frozen=True, slots=True)
class Cleaned:
    """The clean topics, heaviest first, and what it took to get them."""

    topics: list[Topic]
    dropped: int
    """Topics with no meaning."""
    trimmed: int
    """Words taken out of the other topics."""
    split: int
    """Topics with several meanings."""
    merged: int
    """Pairs that became one."""


def neighbour_cosine(words: Sequence[str], vectors: WordVectors, share: float = 0.02) -> float:
    """The cosine that only a `share` of the pairs of `words` reach.

    Given a corpus's common words, this is a radius for DBSCAN that suits any kind of vector.
    Among a few words the share is larger, or none would have neighbours enough for a cluster.
    """
    rows = vectors.embed(words)
    rows = rows[rows.any(axis=1)]
    cosines = (rows @ rows.T)[np.triu_indices(len(rows), 1)]
    share = max(share, _FEWEST_NEIGHBOURS / max(len(rows), 3 * _FEWEST_NEIGHBOURS))
    return float(np.quantile(cosines, 1 - share)) if cosines.size else 1.0


def clean_topics(
    topics: Sequence[Mapping[str, float]], vectors: WordVectors, near: float
) -> Cleaned:
    """Clean topics of weighted terms. Terms with a cosine of `near` or more are neighbours.

    The vectors should be centred, so that unrelated words have a cosine of about zero.
    """
    meanings = [_meanings(topic, vectors, near) for topic in topics]
    parts = [part for found in meanings for part in found]
    merged = _merge(parts, vectors)
    kept = [topic for topic, found in zip(topics, meanings, strict=True) if found]
    return Cleaned(
        topics=sorted(merged, key=lambda topic: -sum(topic.values())),
        dropped=len(topics) - len(kept),
        trimmed=sum(map(len, kept)) - sum(map(len, parts)),
        split=sum(len(found) > 1 for found in meanings),
        merged=len(parts) - len(merged),
    )


def _meanings(topic: Mapping[str, float], vectors: WordVectors, near: float) -> list[Topic]:
    """Find a topic's large clusters of words: none if it is meaningless, and several if mixed."""
    terms = list(topic)
    if len(terms) < _FEWEST_WORDS:
        return []
    rows = vectors.embed(terms)
    known = rows.any(axis=1)
    distances = np.where(np.outer(known, known), 1 - rows @ rows.T, np.float32(3)).clip(min=0)
    dbscan = DBSCAN(eps=max(1 - near, 1e-6), min_samples=_FEWEST_WORDS, metric="precomputed")
    labels = dbscan.fit_predict(distances)
    clusters = [
        {terms[row]: topic[terms[row]] for row in np.flatnonzero(labels == label)}
        for label in range(labels.max() + 1)
    ]
    clusters = [c for c in clusters if len(c) > 1 and 2 * sum(map(is_content_word, c)) > len(c)]
    largest = max(map(len, clusters), default=0)
    return [cluster for cluster in clusters if len(cluster) >= _RIVAL_SIZE * largest]


def _merge(topics: list[Topic], vectors: WordVectors) -> list[Topic]:
    """Join the most alike pair until no two topics mean the same."""

    def direction(topic: Topic) -> np.ndarray:
        """Scaled so that a product of two is their cross-coherence over their own coherence."""
        rows = vectors.embed(list(topic))
        return np.asarray(rows.mean(axis=0) / np.sqrt(max(coherence(rows), 1e-3)))

    topics, directions = list(topics), [direction(topic) for topic in topics]
    while len(topics) > 1:
        alike = np.triu(np.array(directions) @ np.array(directions).T, 1)
        first, second = divmod(int(alike.argmax()), len(topics))
        if alike[first, second] < _SAME_MEANING:
            break
        weights = Counter(topics[first])
        weights.update(topics.pop(second))
        del directions[second]
        topics[first] = dict(weights.most_common())
        directions[first] = direction(topics[first])
    return topics
