"""Tag batches on every core, and hand them back in order.

Only the network runs outside the interpreter's lock, so threads give about 1.5 cores at best.
A command forks instead, where that is safe. Reviews then cross between processes as JSON Lines.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import msgspec

from ...models.errors import UserError
from ...processors.events import Review, TaggedReview
from ...processors.tagging import Tagging
from .. import process

T = TypeVar("T")
R = TypeVar("R")
Batches = Iterable[Sequence[Review]]

_MOST_THREADS = 3
_MOST_PROCESSES = 6
"""One parent, which reads and stores, cannot keep more busy."""
_BATCHES_AHEAD = 4
"""For each process: enough to last while the parent waits for a commit."""

_to_lines = msgspec.json.Encoder().encode_lines
_reviews_in = msgspec.json.Decoder(Review).decode_lines
_tagged_in = msgspec.json.Decoder(TaggedReview).decode_lines
_inherited: Tagging
"""Set only in a forked process."""


def tag_batches(
    tagging: Tagging, batches: Batches, *, before_fork: Callable[[], None] = lambda: None
) -> Iterator[list[TaggedReview]]:
    return _spread(tagging, batches, lambda tagged: tagged, _tagged_in, before_fork)


def tag_to_lines(tagging: Tagging, batches: Batches) -> Iterator[bytes]:
    return _spread(tagging, batches, _to_lines, lambda lines: lines, lambda: None)


def _spread(
    tagging: Tagging,
    batches: Batches,
    from_reviews: Callable[[list[TaggedReview]], R],
    from_lines: Callable[[bytes], R],
    before_fork: Callable[[], None],
) -> Iterator[R]:
    remaining = iter(batches)
    first = list(islice(remaining, 2))
    batches, cores = chain(first, remaining), _cores()
    if len(first) < 2 or cores == 1:
        yield from map(from_reviews, map(tagging.process, batches))
    elif process.is_ours() and sys.platform == "linux" and threading.active_count() == 1:
        before_fork()
        count = min(cores, _MOST_PROCESSES)
        lines = map(_to_lines, batches)
        tagged = _in_order(_forked(tagging, count), _tag_lines, lines, _BATCHES_AHEAD * count)
        yield from map(from_lines, tagged)
    else:
        threads = ThreadPoolExecutor(_MOST_THREADS)
        yield from map(from_reviews, _in_order(threads, tagging.process, batches, _MOST_THREADS))


def _in_order(
    pool: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    """Like `pool.map`, which would read all the items first."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor:
        raise UserError(
            "A process that was tagging has been killed, perhaps for lack of memory. Run it again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _forked(tagging: Tagging, count: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    return ProcessPoolExecutor(count, get_context("fork"), _inherit, (tagging,))


def _inherit(tagging: Tagging) -> None:
    global _inherited
    _inherited = tagging
    process.become_child()


def _tag_lines(lines: bytes) -> bytes:
    return _to_lines(_inherited.process(_reviews_in(lines)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
