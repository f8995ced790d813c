"""What `itertools` lacks in Python 3.11."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_lists(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """The items, a few at a time.

    >>> list(in_lists("abc", 2))
    [['a', 'b'], ['c']]
    """
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some
