"""What has just been tagged: the latest reviews, and how many came each second."""

import time
from collections import Counter, deque
from itertools import islice
from threading import Lock
from typing import NamedTuple

from ...processors.events import TaggedReview

SECONDS_COUNTED = 300
MOST_KEPT = 2000


class News(NamedTuple):
    total: int
    """Of all so far: the place to ask from next time."""
    skipped: int
    reviews: list[TaggedReview]


class Feed:
    """Followers ask for what is new, so a slow one costs nothing and misses the oldest."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._latest: deque[TaggedReview] = deque(maxlen=MOST_KEPT)
        self._total = 0
        self._seconds: Counter[int] = Counter()

    def add(self, reviews: list[TaggedReview]) -> None:
        now = int(time.monotonic())
        with self._lock:
            self._latest.extend(reviews)
            self._total += len(reviews)
            self._seconds[now] += len(reviews)
            if len(self._seconds) > SECONDS_COUNTED + 1:
                del self._seconds[next(iter(self._seconds))]

    def since(self, total: int | None, most: int) -> News:
        """The newest `most` of the reviews after the first `total`; with no total, none."""
        with self._lock:
            new = 0 if total is None else max(self._total - total, 0)
            newest = list(islice(reversed(self._latest), min(new, most)))
            return News(self._total, new - len(newest), newest[::-1])

    def per_second(self) -> list[int]:
        """Oldest first, up to the present second."""
        now = int(time.monotonic())
        with self._lock:
            return [self._seconds[now - ago] for ago in reversed(range(SECONDS_COUNTED))]
