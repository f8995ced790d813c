"""Keep the latest tagged reviews, and how many came each second, for the live feed."""

import time
from collections import Counter, deque
from itertools import islice
from threading import Lock
from typing import NamedTuple

from ...processors.events import TaggedReview

SECONDS_COUNTED = 300
MOST_KEPT = 2000


class News(NamedTuple):
    """The reviews that a follower has not yet seen, and how many it has missed."""

    total: int
    """This counts all the reviews so far. The follower passes it back next time."""
    skipped: int
    reviews: list[TaggedReview]


class Feed:
    """A buffer that followers poll, so that a slow one costs nothing and misses the oldest."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._latest: deque[TaggedReview] = deque(maxlen=MOST_KEPT)
        self._total = 0
        self._seconds: Counter[int] = Counter()

    def add(self, reviews: list[TaggedReview]) -> None:
        """Add reviews that have just been stored."""
        now = int(time.monotonic())
        with self._lock:
            self._latest.extend(reviews)
            self._total += len(reviews)
            self._seconds[now] += len(reviews)
            if len(self._seconds) > SECONDS_COUNTED + 1:
                del self._seconds[next(iter(self._seconds))]

    def since(self, total: int | None, most: int) -> News:
        """Return up to `most` of the newest reviews after the first `total`, or none for None."""
        with self._lock:
            new = 0 if total is None else max(self._total - total, 0)
            newest = list(islice(reversed(self._latest), min(new, most)))
            return News(self._total, new - len(newest), newest[::-1])

    def per_second(self) -> list[int]:
        """Return how many reviews came in each recent second, oldest first."""
        now = int(time.monotonic())
        with self._lock:
            return [self._seconds[now - ago] for ago in reversed(range(SECONDS_COUNTED))]
