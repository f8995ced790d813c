"""State in one folder, and no broker."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from ...models.errors import UserError
from ...processors.applying import Applied, apply, apply_together
from ...processors.events import Review, TaggedReview
from ...processors.queries.shelves import shelves
from ...processors.store.sqlite import SqliteStore
from ..settings import Settings
from .arrival import arrive, news_in

if TYPE_CHECKING:
    from ...processors.tagging import Tagging
    from .live_tagging import LiveTagging

DATABASE = "state.sqlite"
_STORED_PER_BATCH, _MOST_BATCHES = 2000, 16


class Embedded:
    def __init__(self, settings: Settings, *, create: bool) -> None:
        folder = settings.state
        path = folder / DATABASE
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif not path.exists():
            raise UserError(
                f"There is no state in {folder}. Run `aspectstream run FILE` first, "
                "or name the folder with --state."
            )
        self.store = SqliteStore(path)
        self._settings = settings
        self._listeners: list[Callable[[list[TaggedReview]], None]] = []
        self._arriving = threading.Lock()
        self._received = self._position = 0

    def record(self, tagged: Sequence[TaggedReview], *, live: bool) -> list[Applied]:
        return self._announced(apply(self.store, tagged, live=live))

    def record_history(self, batches: Iterable[Sequence[TaggedReview]]) -> Iterator[list[Applied]]:
        """A commit rewrites a page for most rows that it touches, so a larger store shares more."""
        remaining = iter(batches)
        for first in remaining:
            size = 2 + sum(shelves(self.store).values()) // _STORED_PER_BATCH
            together = islice(chain([first], remaining), min(size, _MOST_BATCHES))
            yield self._announced(apply_together(self.store, together, live=False))

    def submit(self, reviews: Sequence[Review]) -> None:
        from .. import metrics

        with self._arriving:
            # A clock that is set back must not put an edit before its review.
            self._received = max(self._received, time.time_ns() // 1_000_000)
            for review in reviews:
                self._position += 1
                arrive(review, self._received, self._position)
            tag = self._live_tagging
        applied = self._announced(apply_together(self.store, tag(reviews), live=True))
        metrics.count(news_in(applied))
        for stage in ("tag", "apply"):
            metrics.RECORDS.labels(stage).inc(len(reviews))
        for review in reviews:
            assert review.revision
            metrics.LATENCY.observe(max(0, time.time() - review.revision.received / 1000))

    def backlog(self) -> int:
        return 0

    @contextmanager
    def following(self, listener: Callable[[list[TaggedReview]], None]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def check(self) -> None:
        self.store.counts(["shelves"])

    def close(self) -> None:
        self.store.close()

    def _announced(self, applied: list[Applied]) -> list[Applied]:
        if self._listeners and (news := news_in(applied)):
            for listener in tuple(self._listeners):
                listener(news)
        return applied

    @cached_property
    def _live_tagging(self) -> "LiveTagging":
        """Its helpers end with the process."""
        from .live_tagging import LiveTagging

        return LiveTagging(partial(tagging_anew, self._settings))


def tagging_anew(settings: Settings) -> "Tagging":
    """With a connection of its own, so that a new process can make one."""
    from ...models.tagger.taggers import Taggers
    from ...processors.published import LiveVersions
    from ...processors.tagging import Tagging

    store = SqliteStore(settings.state / DATABASE)
    return Tagging(Taggers(settings.model or ()), LiveVersions(store))
