"""Cut a stream of reviews into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ...processors.events import Review

T = TypeVar("T")
_MOST_REVIEWS, _MOST_CHARACTERS = 1000, 600_000


def batched(
    items: Iterable[T], review_in: Callable[[Any], Review] = lambda item: item
) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(review_in(item).text or "")
        if len(batch) >= _MOST_REVIEWS or size >= _MOST_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
