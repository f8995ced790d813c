"""The processors joined to a back end, for work that a command or the agent does itself."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ...models.errors import UserError
from ...models.tagger.taggers import Taggers
from ...processors.alerts.judging import judge_history
from ...processors.applying import Applied
from ...processors.events import Review, Shelf, TaggedReview
from ...processors.published import LiveVersions
from ...processors.queries.shelves import shelves
from ...processors.retraining.retagging import stale_batches, stale_reviews
from ...processors.tagging import Tagging
from ..process import resident_bytes
from ..settings import Settings
from ..state.backend import Backend
from ..state.embedded import tagging_anew
from ..terminal.progress import progress
from .helpers import Helpers
from .parallel import tag_batches

_MOST_BYTES_FORKED = 300 << 20


class Pipeline:
    def __init__(self, backend: Backend, settings: Settings) -> None:
        self.backend = backend
        self.settings = settings
        self.store = backend.store
        self.taggers = Taggers(settings.model or ())
        self.tagging = Tagging(self.taggers, LiveVersions(self.store))

    def record_history(self, batches: Iterable[Sequence[Review]]) -> Iterator[list[Applied]]:
        """Tag and store reviews that are not arriving live, and so call no webhook."""
        tagged = tag_batches(self.tagging, batches, self._start_helpers)
        return self.backend.record_history(tagged)

    def _start_helpers(self, count: int) -> Helpers:
        """After learning a lexicon this process is large, and a fork would be as large."""
        if resident_bytes() > _MOST_BYTES_FORKED and not self.settings.kafka:
            return Helpers(count, "spawn", partial(tagging_anew, self.settings))
        self.store.close()
        return Helpers(count, "fork", lambda: self.tagging)

    def retag(self, shelf: Shelf) -> None:
        """Bring a shelf's reviews up to its live lexicon."""
        if (total := stale_reviews(self.store, shelf)) and self.taggers.get(shelf.language):
            done = 0
            with progress(f"Re-tagging {shelf.category}") as report:
                for applied in self.record_history(
                    map(self._same_model, stale_batches(self.store, shelf))
                ):
                    done += len(applied)
                    report(done / total)
            self.judge_history()

    def _same_model(self, batch: list[TaggedReview]) -> list[TaggedReview]:
        """A forgotten --model must not turn a shop's own tags into ours."""
        if not self.settings.model:
            for review in batch:
                if review.model and not review.model.startswith(f"{review.language}@"):
                    raise UserError(
                        f"The reviews of {review.category!r} were tagged by your model "
                        f"{review.model}. To re-tag them, run `aspectstream retrain --model DIR`."
                    )
        return batch

    def retag_all(self) -> None:
        for shelf in shelves(self.store):
            self.retag(shelf)

    def judge_history(self) -> None:
        """While workers are still taking history in, its order is unknown: they judge it later."""
        if not self.backend.backlog():
            judge_history(self.store)
