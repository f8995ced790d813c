"""How close together a topic's words lie (section 3.1 of the topic-cleaning paper)."""

from collections.abc import Iterable

import numpy as np

from ...arrays import Floats
from ...discovery.vectors import WordVectors


def coherence(rows: Floats) -> float:
    """The mean cosine over all pairs of unit rows. Rows of zeros, for unknown words, are left out.

    >>> coherence(np.array([[1, 0], [1, 0], [0, 1], [0, 0]], np.float32))  # doctest: +ELLIPSIS
    0.333...
    """
    known = int(rows.any(axis=1).sum())
    total = rows.sum(axis=0, dtype=np.float64)
    return float(total @ total - known) / (known * (known - 1)) if known > 1 else 0.0


def mean_coherence(topics: Iterable[Iterable[str]], vectors: WordVectors) -> float:
    scores = [coherence(vectors.embed(list(topic))) for topic in topics]
    return sum(scores) / max(len(scores), 1)
