"""A user's priorities are TF-IDF over aspects (equation 1 of RCM): mentions times `rarity`."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats

K = TypeVar("K")


def rarity(reviews_with: ArrayLike, reviews: ArrayLike) -> Floats:
    """Inverse document frequency, kept above zero for an aspect that every review mentions.

    >>> rarity([10, 99], 99).round(2)
    array([2.3 , 0.01], dtype=float32)
    """
    ratio = (np.maximum(reviews, reviews_with) + 1) / np.maximum(reviews_with, 1)
    return np.log(ratio).astype(np.float32)  # type: ignore[no-any-return]


def shares(amounts: Mapping[K, float]) -> dict[K, float]:
    """
    >>> shares({"noise": 3, "price": 1, "pool": 0})
    {'noise': 0.75, 'price': 0.25}
    """
    total = sum(amounts.values())
    return {name: amount / total for name, amount in amounts.items() if amount}
