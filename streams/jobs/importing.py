"""The main job: files in, tagged reviews in the store, and a lexicon for each shelf."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ...models.discovery.options import BuildOptions
from ...models.errors import UserError
from ...processors import imports, lexicons
from ...processors.decoding import CategoryLimit
from ...processors.events import Review, Shelf
from ...processors.people.markers import names_erased_user
from ...processors.queries.shelves import shelves
from ...processors.retraining.learning import LexiconLearner
from ...processors.retraining.sample import Sample
from ...processors.tagging import shelf_of
from ..files.options import ReadOptions
from ..files.reading import ReviewFile, open_reviews
from ..terminal.progress import progress
from .batches import batched
from .id_clashes import register
from .pipeline import Pipeline
from .report import ImportReport
from .screening import Screen, received

_MOST_SAMPLED = 200_000
"""Over all shelves together, which bounds memory."""


class Import:
    """One run over some files.

    Reviews whose shelf has a lexicon are stored as they are read. The others are sampled, and are
    stored on a second reading, when their lexicons have been learnt.
    """

    def __init__(self, pipeline: Pipeline, options: BuildOptions) -> None:
        self._pipeline = pipeline
        self._store = pipeline.store
        self._learner = LexiconLearner(pipeline.taggers, options)
        self._ready = set(lexicons.live_versions(self._store))
        self._screen = Screen(
            pipeline.settings.state / "rejected",
            CategoryLimit(shelf.category for shelf in shelves(self._store)),
            partial(names_erased_user, self._store),
        )
        self._samples: dict[Shelf, Sample] = defaultdict(Sample)
        self._waiting: Counter[Shelf] = Counter()
        self._report = ImportReport()

    def run(self, paths: Sequence[Path], options: ReadOptions) -> ImportReport:
        with ExitStack() as stack:
            files = [stack.enter_context(open_reviews(path, options)) for path in paths]
            arrivals = register(self._store, files)
            put_off: list[set[int]] = [set() for _ in files]
            for file, arrival, later in zip(files, arrivals, put_off, strict=True):
                rows = received(self._screen.reviews(file), arrival)
                self._record(file, self._ready_now(rows, later), "Reading")
            self._report.rejected = self._screen.rejected
            self._learn_missing_lexicons()
            for file, arrival, later in zip(files, arrivals, put_off, strict=True):
                if later:
                    rest = ((at, row) for at, row in file.records() if at in later)
                    self._record(file, received(rest, arrival), "Tagging")
        self._pipeline.retag_all()
        self._pipeline.judge_history()
        return self._report

    def _ready_now(self, rows: Iterable[Review], later: set[int]) -> Iterator[Review]:
        for batch in batched(rows):
            for review, held in zip(batch, imports.held(self._store, batch), strict=True):
                assert review.revision
                if held and held.revision >= review.revision:
                    self._report.count_outranked(review, held.deleted)
                elif self._can_be_tagged(review):
                    yield review
                else:
                    later.add(review.revision.position)

    def _can_be_tagged(self, review: Review) -> bool:
        """If not, it joins the sample that its shelf's lexicon will be learnt from."""
        if review.deleted:
            return False  # It should not overtake the review that it deletes.
        shelf = shelf_of(review)
        review.language = shelf.language  # Tagging need not detect it again.
        if shelf in self._ready or not self._pipeline.taggers.get(shelf.language):
            return True
        self._samples[shelf].offer(review)
        self._waiting[shelf] += 1
        if self._waiting[shelf] % 100 == 0:
            self._samples[shelf].shrink(_MOST_SAMPLED // len(self._samples))
        return False

    def _record(self, file: ReviewFile, reviews: Iterable[Review], task: str) -> None:
        with progress(f"{task} {file.name}") as report:

            def watched() -> Iterator[Review]:
                for number, review in enumerate(reviews):
                    if number % 500 == 0:
                        report(file.progress())
                    yield review

            for outcomes in self._pipeline.record_history(batched(watched())):
                for outcome in outcomes:
                    self._report.count(outcome)

    def _learn_missing_lexicons(self) -> None:
        stored = shelves(self._store)
        for shelf in sorted({*stored, *self._waiting} - self._ready):
            attempts = lexicons.history(self._store, shelf)
            arriving = self._waiting[shelf]
            tried = attempts and not arriving and attempts[-1].reviews >= stored[shelf]
            if tried or not self._pipeline.taggers.get(shelf.language):
                continue
            try:
                with progress(f"Learning the aspects of {shelf}", measured=False):
                    sample = self._samples.pop(shelf, None)
                    self._learner.retrain(self._store, shelf, "first lexicon", sample, arriving)
            except UserError as error:
                self._report.failures.append(str(error))
