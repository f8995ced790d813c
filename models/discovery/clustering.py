"""Weighted agglomerative clustering in which some terms are known to belong together, or apart."""

import numpy as np

from ..arrays import Floats, Ints

FREE = -1
_LOOSENESS = 0.5
"""At 1, clusters are compared by their centres, and one snowballs; at 0, by all their pairs."""


def agglomerate(rows: Floats, threshold: float, anchors: Ints | None = None) -> Ints:
    """Merge the closest pair of clusters for as long as their likeness reaches `threshold`.

    Each row starts as a cluster, and its length is its weight. Rows with one anchor start
    together, and rows with different anchors never meet. A cluster's label is one of its rows.

    >>> rows = np.array([[1, 0], [1, 0.1], [1, 0.3], [0, 1]], np.float32)
    >>> agglomerate(rows, 0.5, np.array([0, FREE, 1, FREE])).tolist()
    [0, 0, 2, 3]
    """
    labels = np.arange(len(rows))
    anchors = np.full(len(rows), FREE) if anchors is None else anchors
    anchored = anchors != FREE
    for anchor in np.unique(anchors[anchored]):
        labels[anchors == anchor] = np.argmax(anchors == anchor)
    alive = labels == np.arange(len(rows))
    centres = np.zeros_like(rows)
    for label in np.flatnonzero(alive):
        centres[label] = _centre(rows[labels == label])
    likeness = centres @ centres.T
    likeness[np.outer(anchored, anchored) | ~np.outer(alive, alive)] = -np.inf
    np.fill_diagonal(likeness, -np.inf)
    while likeness.size and likeness.max() >= threshold:
        kept, gone = np.unravel_index(likeness.argmax(), likeness.shape)
        labels[labels == gone] = kept
        anchored[kept] |= anchored[gone]
        alive[gone] = False
        centres[kept] = _centre(rows[labels == kept])
        row = np.where(alive & ~(anchored & anchored[kept]), centres @ centres[kept], -np.inf)
        row[kept] = -np.inf
        likeness[kept] = likeness[:, kept] = row
        likeness[gone] = likeness[:, gone] = -np.inf
    return labels


def _centre(rows: Floats) -> Floats:
    """The weighted mean direction, shorter the more the rows are scattered."""
    mean = rows.sum(axis=0) / max(np.linalg.norm(rows, axis=1).sum(), 1e-9)
    return np.asarray(mean / max(float(np.linalg.norm(mean)), 1e-9) ** _LOOSENESS, np.float32)
