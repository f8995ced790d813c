"""A user's priorities are TF-IDF over aspects (equation 1 of RCM): mentions times `rarity`."""

from collections.abc import Mapping
from math import log
from typing import TypeVar

K = TypeVar("K")


def rarity(reviews_with: int, reviews: int) -> float:
    """Inverse document frequency, kept above zero for an aspect that every review mentions.

    >>> round(rarity(10, 99), 2), round(rarity(99, 99), 2)
    (2.3, 0.01)
    """
    return log((max(reviews, reviews_with) + 1) / max(reviews_with, 1))


def shares(amounts: Mapping[K, float]) -> dict[K, float]:
    """
    >>> shares({"noise": 3, "price": 1, "pool": 0})
    {'noise': 0.75, 'price': 0.25}
    """
    total = sum(amounts.values())
    return {name: amount / total for name, amount in amounts.items() if amount}
