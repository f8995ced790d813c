"""Least squares, with standard errors that do not assume equal or independent noise."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..arrays import Doubles, Ints

_IDENTIFIED = 1 - 1e-6


class Effect(NamedTuple):
    """A coefficient with its 95% interval."""

    coefficient: float
    standard_error: float
    low: float
    high: float


class Fit(NamedTuple):
    """The result of a regression, with an effect for each column."""

    effects: list[Effect | None]
    """An effect is None where the data cannot tell its column from the others."""
    r_squared: float


def regress(
    x: Doubles, y: Doubles, *, groups: Ints | None = None, clusters: Ints | None = None
) -> Fit:
    """Fit `y` (rows,) on `x` (rows, columns), with an intercept for each of the `groups`.

    Errors are HC3 or, with `clusters` of rows whose noise is correlated, cluster-robust. Groups and
    clusters are numbered from zero, and there must be two clusters or more.

    >>> random = np.random.default_rng(0)
    >>> x = random.normal(size=(1000, 1))
    >>> [effect] = regress(x, 3 + 2 * x[:, 0] + random.normal(size=1000)).effects
    >>> effect.low < 2 < effect.high
    True
    """
    x, y = _centred(x, groups), _centred(y[:, None], groups)[:, 0]
    rows, columns = x.shape
    gram = x.T @ x
    inverse = np.linalg.pinv(gram, 1e-10, hermitian=True)
    pull = x @ inverse
    coefficients = y @ pull
    residuals = y - x @ coefficients
    if clusters is None:
        freedom = rows - columns - 1
        leverage = np.einsum("ij,ij->i", pull, x) + 1 / rows
        variances = (residuals / np.maximum(1 - leverage, 1e-3)) ** 2 @ pull**2
    else:
        freedom = int(clusters.max())
        small_sample = (freedom + 1) / freedom * (rows - 1) / (rows - columns - 1)
        variances = small_sample * (_sums(pull * residuals[:, None], clusters) ** 2).sum(axis=0)
    errors = np.sqrt(variances)
    margins = stdtrit(freedom, 0.975) * errors
    table = np.column_stack([coefficients, errors, coefficients - margins, coefficients + margins])
    identified = np.diag(inverse @ gram) > _IDENTIFIED
    effects = [
        Effect(*row) if ok else None for row, ok in zip(table.tolist(), identified, strict=True)
    ]
    return Fit(effects, float(1 - residuals @ residuals / (y @ y)) if y.any() else 0.0)


def _centred(values: Doubles, groups: Ints | None) -> Doubles:
    if groups is None:
        means = values.mean(axis=0)
    else:
        means = (_sums(values, groups) / np.bincount(groups)[:, None])[groups]
    centred: Doubles = values - means
    # What is left of a constant is rounding error, which must not pass for variation.
    centred[:, np.abs(centred).max(axis=0) <= 1e-9 * np.abs(values).max(axis=0)] = 0
    return centred


def _sums(values: Doubles, labels: Ints) -> Doubles:
    sums = np.zeros((labels.max() + 1, values.shape[1]))
    np.add.at(sums, labels, values)
    return sums
