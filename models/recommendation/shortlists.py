"""Compute only chosen entries of a product of sparse matrices, which SciPy cannot do.

Only a shop with a large catalogue imports this module, and with it Numba.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from ..arrays import Floats, Ints

_Sparse = tuple[np.ndarray, np.ndarray, Floats]


def shortlisted_dots(users: csr_array, products: csr_array, shortlists: Ints) -> Floats:
    """Return the dot product of each user's row with the row of each product on their shortlist.

    >>> users, products = csr_array([[1.0, 2]]), csr_array([[1.0, 0], [0, 1], [3, 3]])
    >>> shortlisted_dots(users, products, np.array([[2, 0]])).tolist()
    [[9.0, 1.0]]
    """
    dots = np.zeros(shortlists.shape, np.float32)
    _fill(dots, _parts(users), _parts(products), shortlists, np.zeros(users.shape[1], np.float32))
    return dots


def _parts(matrix: csr_array) -> _Sparse:
    # Unsigned indices spare Numba a test for negative ones at every step.
    starts, columns = (
        each.astype(np.int32, copy=False).view(np.uint32)
        for each in (matrix.indptr, matrix.indices)
    )
    return starts, columns, matrix.data.astype(np.float32, copy=False)


@njit(cache=True, nogil=True, fastmath=True)
def _fill(dots: Floats, users: _Sparse, products: _Sparse, shortlists: Ints, row: Floats) -> None:
    """Spread each user's values over the dense `row`, and multiply their products' rows by it."""
    user_starts, user_columns, user_values = users
    starts, columns, values = products
    for user in range(len(shortlists)):
        first, last = user_starts[user], user_starts[user + 1]
        if first == last:
            continue
        for at in range(first, last):
            row[user_columns[at]] += user_values[at]
        for place, product in enumerate(shortlists[user]):
            total = np.float32(0)
            for at in range(starts[product], starts[product + 1]):
                total += values[at] * row[columns[at]]
            dots[user, place] = total
        for at in range(first, last):
            row[user_columns[at]] = 0
