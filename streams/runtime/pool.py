"""Process batches of reviews on every core, and return the results in order.

Only the tagger's network runs outside the interpreter's lock, so threads give about 1.5 cores at
best. Our own commands therefore use child processes, and a program that imports us uses threads.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from itertools import chain, islice
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import msgspec

from ...processors.events import Review
from .. import process

T = TypeVar("T")
_MOST_REVIEWS, _MOST_CHARACTERS = 1000, 600_000
if TYPE_CHECKING:
    from .child_process import ChildProcess

Tool = TypeVar("Tool")
Batch = TypeVar("Batch")
R = TypeVar("R")

_THREADS = 3
_MOST_PROCESSES = 6
"""The parent, which reads and stores, cannot keep more child processes than this busy."""
_BATCHES_AHEAD = 9
"""Each process has this many batches queued, to stay busy while the parent commits."""
_NICENESS = 5
_MOST_BYTES_FORKED = 300 << 20


def batched(
    items: Iterable[T], review_in: Callable[[Any], Review] = lambda item: item
) -> Iterator[list[T]]:
    """Group items into batches that are limited both in reviews and in characters of text.

    `review_in` finds the review in an item, if the items are not reviews themselves.
    """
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


class _Reviews(list[Review]):
    """A list of reviews that pickles as JSON, which is several times as fast as pickling each."""

    def __reduce__(self) -> tuple[Callable[[bytes], list[Review]], tuple[bytes]]:
        return _decoded, (msgspec.json.encode(self),)


class Pool(Generic[Tool]):
    """A pool of processes or threads that apply a function to batches.

    The function is given a tool: an object that is costly to make, such as the taggers. Each
    process makes its own once, with `make_tool`. The processes start when they are first needed.
    """

    def __init__(self, make_tool: Callable[[], Tool], ahead: int = _BATCHES_AHEAD) -> None:
        self._make_tool, self._ahead = make_tool, ahead
        self._children: list[ChildProcess[Tool]] = []
        self._idle: SimpleQueue[ChildProcess[Tool]] = SimpleQueue()
        self._threads: ThreadPoolExecutor | None = None
        self._starting = threading.Lock()

    @cached_property
    def tool(self) -> Tool:
        """Return the calling process's own tool, making it on first use."""
        return self._make_tool()

    def map_reviews(
        self, work: Callable[[Tool, Sequence[Review]], R], batches: Iterable[Sequence[Review]]
    ) -> Iterator[R]:
        """Do as `map` does, but send the batches of reviews to the processes more cheaply."""
        return self.map(work, map(_Reviews, batches))

    def map(self, work: Callable[[Tool, Batch], R], batches: Iterable[Batch]) -> Iterator[R]:
        """Yield `work(tool, batch)` for each batch, in order.

        Unlike an executor's `map`, this reads only a few batches ahead.
        """
        remaining = iter(batches)
        first = list(islice(remaining, 2))
        batches = chain(first, remaining)
        if len(first) < 2 or cores() == 1:
            yield from (work(self.tool, batch) for batch in batches)
            return
        threads = self._started()
        run = partial(self._in_child, work) if self._children else partial(work, self.tool)
        ahead = self._ahead * len(self._children) or _THREADS
        pending: deque[Future[R]] = deque()
        try:
            for batch in batches:
                pending.append(threads.submit(run, batch))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def close(self) -> None:
        """Stop the pool's processes. They start again if the pool is used later."""
        with self._starting:
            while self._children:
                self._children.pop().close()
            if self._threads:
                self._threads.shutdown(cancel_futures=True)
            self._threads, self._idle = None, SimpleQueue()

    def _started(self) -> ThreadPoolExecutor:
        with self._starting:
            if self._threads is None:
                make_tool = partial(_at_low_priority, self._make_tool)
                for _ in range(min(cores(), _MOST_PROCESSES) if process.is_ours() else 0):
                    from .child_process import ChildProcess

                    child = ChildProcess("tagging", make_tool, _start_method())
                    self._children.append(child)
                    self._idle.put(child)
                self._threads = ThreadPoolExecutor(len(self._children) or _THREADS)
            return self._threads

    def _in_child(self, work: Callable[[Tool, Batch], R], batch: Batch) -> R:
        idle = self._idle
        child = idle.get()
        try:
            return child.call(work, batch)
        finally:
            idle.put(child)


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _at_low_priority(make_tool: Callable[[], Tool]) -> Tool:
    """Lower a child's priority, and then make its tool.

    Every result passes through the parent, so it should not wait for a core behind a child.
    """
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    return make_tool()


def _decoded(reviews: bytes) -> list[Review]:
    return msgspec.json.decode(reviews, type=list[Review])


def _start_method() -> Literal["fork", "spawn"]:
    """Choose how to start a child process.

    A fork starts at once, but it is safe only when there is no other thread, and the child is as
    large as the parent.
    """
    is_safe = sys.platform == "linux" and threading.active_count() == 1
    return "fork" if is_safe and process.resident_bytes() < _MOST_BYTES_FORKED else "spawn"
