"""Sparse matrices, kept to a few entries a row so that none grows with a square."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Ints

TINY = 1e-9
_CELLS_AT_ONCE = 4_000_000


def sparse(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """With 32-bit indices: multiplying by wider ones makes SciPy copy the other matrix's."""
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
    return with_values(matrix, np.ones(matrix.nnz))


def row_shares(matrix: csr_array, prior: float = TINY) -> csr_array:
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


def nearest(vectors: Floats, count: int) -> csr_array:
    """Each row's positive cosines to its nearest rows, itself among them."""
    size = len(vectors)
    count = min(count, size)
    columns, cosines = np.empty((size, count), np.int32), np.empty((size, count), np.float32)
    for some in chunks(np.arange(size), size):
        block = vectors[some] @ vectors.T
        columns[some] = np.argpartition(block, -count)[:, -count:]
        cosines[some] = np.take_along_axis(block, columns[some], axis=1).clip(0)
    starts = np.arange(size + 1, dtype=np.int32) * count
    return csr_array((cosines.ravel(), columns.ravel(), starts), (size, size))


def chunks(rows: Ints, width: int) -> list[Ints]:
    """As many rows at a time as make a small dense block of this width."""
    step = max(_CELLS_AT_ONCE // max(width, 1), 1)
    return [rows[at : at + step] for at in range(0, len(rows), step)]


def best_first(scores: Floats, count: int) -> Ints:
    """The places of the highest finite scores. Ties go to the earlier place.

    >>> best_first(np.array([1, -np.inf, 3, 1]), 4).tolist()
    [2, 0, 3]
    """
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero((scores >= least) & np.isfinite(scores))
    return places[np.argsort(-scores[places], kind="stable")[:count]]
