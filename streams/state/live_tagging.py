"""Tag the reviews that are posted to an embedded server, a part at a time."""

from collections.abc import Callable, Iterator, Sequence
from threading import Lock

from ...models.iterables import in_lists
from ...processors import reviews
from ...processors.events import Review, TaggedReview
from ...processors.tagging import Tagging
from ..jobs.helpers import Helpers
from ..jobs.parallel import helpers_wanted, tagged_by

_FEWEST_SHARED = 200
"""Smaller posts are tagged here, so a quiet shop never pays for helpers' memory."""


class LiveTagging:
    def __init__(self, make_tagging: Callable[[], Tagging]) -> None:
        self._own = make_tagging()
        self._theirs = make_tagging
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
