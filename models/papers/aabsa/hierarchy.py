"""Choose hypernyms at the centres of clusters, and hyponyms by PageRank (AABSA's steps 4 to 6)."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, unit

_DAMPING = 0.85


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


def pagerank(links: Floats, restart: Floats | None = None) -> NDArray[np.float64]:
    """The share of its time that a random walk spends at each node.

    `links[i, j]` weighs the link from i to j. At a dead end, and now and then anywhere, the walk
    starts again at a node drawn from `restart`, by default any.

    >>> pagerank(np.array([[0, 1, 0], [1, 0, 0], [0, 1, 0]], np.float32)).round(2).tolist()
    [0.46, 0.49, 0.05]
    """
    out = links.sum(axis=1, keepdims=True, dtype=np.float64)
    steps = links / np.where(out > 0, out, 1)
    starts = np.ones(len(links)) if restart is None else restart
    visits = np.linalg.solve(np.eye(len(links)) - _DAMPING * steps.T, starts)
    return np.asarray(visits / visits.sum())


def nearest_links(vectors: Floats, neighbours: int) -> Floats:
    """A link from each unit row to each of its nearest others, weighted by their cosine."""
    cosines = (vectors @ vectors.T).clip(min=0)
    np.fill_diagonal(cosines, 0)
    np.put_along_axis(
        cosines, np.argsort(-cosines, axis=1, kind="stable")[:, neighbours:], 0, axis=1
    )
    return np.asarray(cosines)


def hyponyms(
    hypernym: str, words: Sequence[str], vectors: Floats, *, count: int = 5, neighbours: int = 10
) -> list[str]:
    """The best of `words` to stand under one of them.

    The network holds the hypernym, its nearest words and their nearest words. The walk restarts at
    the hypernym, so that a tight knot of words at the network's edge cannot take over.
    """
    links, root = nearest_links(vectors, neighbours), words.index(hypernym)
    second = np.flatnonzero(links[root])
    third = np.flatnonzero(links[second].any(axis=0))
    nodes = np.unique([root, *second, *third])
    ranks = pagerank(links[np.ix_(nodes, nodes)], (nodes == root).astype(np.float32))
    return [words[node] for node in nodes[np.argsort(-ranks, kind="stable")] if node != root][
        :count
    ]


def merge_overlaps(families: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Given hypernyms, most important first, with their hyponyms: give every word one place.

    A hypernym that is a hyponym of a more important one moves under it, with its own hyponyms.

    >>> merge_overlaps({"room": ["bed"], "staff": ["desk", "room"], "bed": ["pillow", "desk"]})
    {'room': ['bed', 'pillow'], 'staff': ['desk']}
    """
    home: dict[str, str] = {}
    for hypernym, below in families.items():
        top = home.setdefault(hypernym, hypernym)
        for word in below:
            home.setdefault(word, top)
    merged: dict[str, list[str]] = {top: [] for top in home.values()}
    for word, top in home.items():
        if word != top:
            merged[top].append(word)
    return merged
