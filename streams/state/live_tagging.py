"""Tag the reviews that are posted to an embedded server, a part at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from threading import Lock

from ...models.iterables import in_lists
from ...models.tagger.taggers import Taggers
from ...processors import reviews
from ...processors.events import Review, TaggedReview
from ...processors.published import LiveVersions
from ...processors.store.sqlite import SqliteStore
from ...processors.tagging import Tagging
from ..jobs.helpers import Helpers
from ..jobs.parallel import helpers_wanted, tagged_by

_FEWEST_SHARED = 200
"""Smaller posts are tagged here, so a quiet shop never pays for helpers' memory."""


class LiveTagging:
    def __init__(self, store: SqliteStore, models: Sequence[Path]) -> None:
        self._own = _tagging(store, models)
        self._theirs = partial(_tagging_anew, store.path, models)
        self._helpers: Helpers | None = None
        self._starting = Lock()

    def __call__(self, batch: Sequence[Review]) -> Iterator[list[TaggedReview]]:
        """Two parts for each helper, so that the first are applied while the rest are tagged."""
        if len(batch) < _FEWEST_SHARED or not (count := helpers_wanted()):
            return iter([self._own.process(batch)])
        with self._starting:
            if self._helpers and not self._helpers.are_alive:
                self._helpers.close()
                self._helpers = None
            if self._helpers is None:
                self._helpers = Helpers(count, "spawn", self._theirs)
            parts = in_lists(batch, -(-len(batch) // (2 * count)))
            return map(reviews.decode_lines, tagged_by(self._helpers, parts))


def _tagging(store: SqliteStore, models: Sequence[Path]) -> Tagging:
    return Tagging(Taggers(models), LiveVersions(store))


def _tagging_anew(database: Path, models: Sequence[Path]) -> Tagging:
    return _tagging(SqliteStore(database), models)
