"""Choose the number of topics and the priors by coherence (algorithm 1 of the paper).

The paper fits a model at every point of a grid. Coherence changes smoothly across it, so this
climbs instead: a dozen or two short fits in place of several hundred long ones.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from ...arrays import Floats
from ...discovery.vectors import WordVectors
from ..adm_lda.documents import Documents
from ..adm_lda.estimates import top_terms
from ..adm_lda.sampler import Priors, Sampler

ALPHAS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0)
BETAS = (0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32)
_TOPIC_SHARES = (0.2, 0.3, 0.4, 0.6, 0.8, 1.0)
_TRIAL_SWEEPS = 80

Point = tuple[int, ...]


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


def climb(sizes: Sequence[int], score: Callable[[Point], float]) -> Point:
    """A peak of `score` on a grid: from the middle, walk along each axis in turn while it rises.

    >>> climb([9, 9], lambda point: -abs(point[0] - 7) - abs(point[1] - 1))
    (7, 1)
    """
    score = cache(score)
    best, start = tuple(size // 2 for size in sizes), None
    while best != start:
        start = best
        for axis, size in enumerate(sizes):
            for step in (1, -1):
                while 0 <= best[axis] + step < size:
                    trial = (*best[:axis], best[axis] + step, *best[axis + 1 :])
                    if score(trial) <= score(best):
                        break
                    best = trial
    return best


def topic_counts(most: int) -> list[int]:
    """The numbers of topics that are worth a trial."""
    return sorted({max(2, round(most * share)) for share in _TOPIC_SHARES})


def trial_coherence(
    documents: Documents, vectors: WordVectors, n_topics: int, priors: Priors, seed: int
) -> float:
    """The coherence of a short run of LDA."""
    sampler = Sampler(documents, n_topics, variant="lda", priors=priors, seed=seed)
    return mean_coherence(top_terms(sampler.run(_TRIAL_SWEEPS)), vectors)


def choose_settings(
    documents: Documents, vectors: WordVectors, *, most_topics: int, seed: int = 0
) -> tuple[int, Priors]:
    """The number of topics and the priors under which LDA's topics are most coherent."""
    counts = topic_counts(most_topics)

    def settings(point: Point) -> tuple[int, Priors]:
        return counts[point[0]], Priors(alpha=ALPHAS[point[1]], beta=BETAS[point[2]])

    sizes = [len(counts), len(ALPHAS), len(BETAS)]
    return settings(
        climb(sizes, lambda at: trial_coherence(documents, vectors, *settings(at), seed))
    )
