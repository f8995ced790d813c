"""Operations on sparse matrices. Rows keep few entries, so that memory grows linearly."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Ints

TINY = 1e-9
_CELLS_AT_ONCE = 4_000_000
_MOST_COMPARED, _CLUSTER_SIZE = 5000, 150


def sparse(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """Make a matrix with 32-bit indices. Wider ones make SciPy copy what they are multiplied by."""
    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape)


def scaled(matrix: csr_array, rows: Any = None, columns: Any = None) -> csr_array:
    """Multiply each row, or each column, by its own factor."""
    values = matrix.data
    if rows is not None:
        values = values * np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        values = values * columns[matrix.indices]
    return with_values(matrix, values)


def with_values(matrix: csr_array, values: Any) -> csr_array:
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def present(matrix: csr_array) -> csr_array:
    """Replace every stored entry with a one."""
    return with_values(matrix, np.ones(matrix.nnz))


def row_shares(matrix: csr_array, prior: float = TINY) -> csr_array:
    """Divide each row by its sum plus `prior`."""
    return scaled(matrix, rows=1 / (matrix.sum(axis=1) + prior))


def unit_rows(matrix: csr_array) -> csr_array:
    return scaled(matrix, rows=1 / np.sqrt(with_values(matrix, matrix.data**2).sum(axis=1) + TINY))


def largest(matrix: csr_array, count: int) -> csr_array:
    """Keep only the largest values of each row.

    >>> largest(csr_array(np.array([[1.0, 3, 2], [0, 4, 0]])), 1).toarray().tolist()
    [[0.0, 3.0, 0.0], [0.0, 4.0, 0.0]]
    """
    kept = matrix.copy()
    for row in np.flatnonzero(np.diff(kept.indptr) > count):
        values = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        values[np.argpartition(values, -count)[:-count]] = 0
    kept.eliminate_zeros()
    return kept


def columns_in(matrix: csr_array, row: int) -> Ints:
    """Return the columns in which a row has entries."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]  # type: ignore[no-any-return]


def nearest(vectors: Floats, count: int) -> csr_array:
    """Return each unit vector's positive cosines to its `count` nearest, itself among them."""
    size = len(vectors)
    count = min(count, size)
    columns, cosines = np.empty((size, count), np.int32), np.empty((size, count), np.float32)
    for rows, compared in _neighbourhoods(vectors):
        others = vectors[compared].T
        for some in chunks(rows, len(compared)):
            block = vectors[some] @ others
            best = np.argpartition(block, -count)[:, -count:]
            columns[some] = compared[best]
            cosines[some] = np.take_along_axis(block, best, axis=1).clip(0)
    starts = np.arange(size + 1, dtype=np.int32) * count
    return csr_array((cosines.ravel(), columns.ravel(), starts), (size, size))


def _neighbourhoods(vectors: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Yield groups of rows, each with the rows among which its nearest neighbours are sought.

    Comparing every pair would grow with a square. So many rows are clustered, and each cluster is
    compared with its own rows and with those that are closest to its centre.
    """
    from sklearn.cluster import MiniBatchKMeans

    rows = np.arange(len(vectors))
    if len(rows) <= _MOST_COMPARED or not vectors.shape[1]:
        yield rows, rows[:_MOST_COMPARED]
        return
    kmeans = MiniBatchKMeans(len(rows) // _CLUSTER_SIZE, max_iter=5, n_init=1, random_state=0)
    labels = kmeans.fit_predict(vectors)
    for cluster in np.unique(labels):
        closeness = vectors @ kmeans.cluster_centers_[cluster]
        closest = np.argpartition(closeness, -_MOST_COMPARED)[-_MOST_COMPARED:]
        yield rows[labels == cluster], np.union1d(closest, rows[labels == cluster])


def chunks(rows: Ints, width: int) -> list[Ints]:
    """Split rows into chunks, each of which makes a small dense block of this width."""
    step = max(_CELLS_AT_ONCE // max(width, 1), 1)
    return [rows[at : at + step] for at in range(0, len(rows), step)]


def best_first(scores: Floats, count: int) -> Ints:
    """Return the places of the highest finite scores. Ties go to the earlier place.

    >>> best_first(np.array([1, -np.inf, 3, 1]), 4).tolist()
    [2, 0, 3]
    """
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero((scores >= least) & np.isfinite(scores))
    return places[np.argsort(-scores[places], kind="stable")[:count]]
