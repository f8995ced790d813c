"""Tag batches on every core, and hand them back in order.

Only the network runs outside the interpreter's lock, so threads give about 1.5 cores at best.
Our own processes have helper processes instead: a command forks them, where that is safe.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

from ...processors import reviews
from ...processors.events import Review, TaggedReview
from ...processors.tagging import Tagging
from .. import process

if TYPE_CHECKING:
    from .helpers import Helpers

R = TypeVar("R")
Batches = Iterable[Sequence[Review]]
StartHelpers = Callable[[int], "Helpers"]

_THREADS = 3
_MOST_HELPERS = 6
"""One parent, which reads and stores, cannot keep more busy."""
_BATCHES_AHEAD = 4
"""For each helper: enough to last while the parent waits for a commit."""


def tag_batches(
    tagging: Tagging, batches: Batches, start: StartHelpers | None = None
) -> Iterator[list[TaggedReview]]:
    """Without `start`, any helpers are forked with `tagging` as it is."""
    return _spread(tagging, batches, lambda tagged: tagged, reviews.decode_lines, start)


def tag_to_lines(tagging: Tagging, batches: Batches) -> Iterator[bytes]:
    return _spread(tagging, batches, reviews.encode_lines, lambda lines: lines, None)


def helpers_wanted() -> int:
    return min(_cores(), _MOST_HELPERS) if process.is_ours() and _cores() > 1 else 0


def tagged_by(helpers: "Helpers", batches: Batches) -> Iterator[bytes]:
    return _in_order(helpers.tag, batches, helpers.count, _BATCHES_AHEAD * helpers.count)


def _spread(
    tagging: Tagging,
    batches: Batches,
    from_reviews: Callable[[list[TaggedReview]], R],
    from_lines: Callable[[bytes], R],
    start: StartHelpers | None,
) -> Iterator[R]:
    remaining = iter(batches)
    first = list(islice(remaining, 2))
    batches = chain(first, remaining)
    if len(first) < 2 or _cores() == 1:
        yield from map(from_reviews, map(tagging.process, batches))
    elif helpers_wanted() and sys.platform == "linux" and threading.active_count() == 1:
        from .helpers import Helpers

        count = helpers_wanted()
        with closing(start(count) if start else Helpers(count, "fork", lambda: tagging)) as helpers:
            yield from map(from_lines, tagged_by(helpers, batches))
    else:
        yield from map(from_reviews, _in_order(tagging.process, batches, _THREADS, _THREADS))


def _in_order(
    work: Callable[[Sequence[Review]], R], batches: Batches, threads: int, ahead: int
) -> Iterator[R]:
    """Like a pool's `map`, which would read all the batches first."""
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(work, batch))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
