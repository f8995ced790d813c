"""Cut a stream into batches, and work on a few of them at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ...processors.events import Review

T = TypeVar("T")
R = TypeVar("R")
_MOST_REVIEWS, _MOST_CHARACTERS = 1000, 600_000
_MOST_THREADS = 3
"""Only the network runs outside the interpreter's lock, so more threads would gain nothing."""


def batched(reviews: Iterable[Review]) -> Iterator[list[Review]]:
    batch: list[Review] = []
    size = 0
    for review in reviews:
        batch.append(review)
        size += len(review.text or "")
        if len(batch) >= _MOST_REVIEWS or size >= _MOST_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def in_parallel(work: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """Like `map`, on every core, reading only a few batches ahead."""
    if _cores() == 1:
        yield from map(work, batches)
        return
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        pending: deque[Future[R]] = deque()
        for batch in batches:
            pending.append(pool.submit(work, batch))
            if len(pending) > _MOST_THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
