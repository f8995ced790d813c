"""Split an iterable into batches, as `itertools.batched` does from Python 3.12."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_lists(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield the items in lists of `size`, of which the last may be shorter.

    >>> list(in_lists("abc", 2))
    [['a', 'b'], ['c']]
    """
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some
