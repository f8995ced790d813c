"""The pipeline through which every review reaches the database, whichever way it came in.

A file or a DataFrame comes from `importing` to `Pipeline.ingest_history`, and a post comes from
`web.intake` to `Pipeline.ingest`. Both run the tagger (`processors.ingest.extract`) and then call
`processors.ingest.store.ingest`, which admits, assigns and stores the reviews in one transaction. A
Kafka record takes the same steps in `worker.stages`, whose transaction also holds its offset.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from ...models.errors import UnavailableError, UserError
from ...models.iterables import in_lists
from ...models.tagger.taggers import Taggers
from ...processors import corpora
from ...processors.alerts.detection import detect_in_history
from ...processors.database.engine import Database
from ...processors.events import Review, TaggedReview
from ...processors.ingest.admit import Submission, admit, any_known
from ...processors.ingest.assign import tag
from ...processors.ingest.extract import EncodedExtraction, Extraction, extract, extract_to_store
from ...processors.ingest.languages import settle_languages
from ...processors.ingest.published import live_assigners
from ...processors.ingest.reassign import (
    Extractor,
    Reassigner,
    Step,
    StepResult,
    in_this_process,
    reassign,
)
from ...processors.ingest.store import Ingested, ingest
from .. import process
from ..settings import Settings
from ..terminal.progress import ProgressReporter, progress
from . import own_models
from .pool import Pool
from .relay import Relays
from .state import connect

_MIN_REVIEWS_FOR_POOL = 200
"""Smaller posts are tagged in this process, so a quiet shop never pays for the pool's memory."""
_BATCHES_PER_POST = 6
_MAX_BATCHES_PER_COMMIT = 16


class Pipeline:
    """The taggers, database and relays that take reviews in. Threads may share one."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self.database = database
        self.settings = settings
        self.relays = Relays(database, settings)
        self.on_change: Callable[[list[TaggedReview]], None] = lambda changed: None
        """This is called with the new reviews, edits and deletions that the pipeline stores."""
        self._pools: dict[object, Pool[Taggers]] = {}
        self._pools_lock = Lock()
        if settings.model:
            Taggers(settings.model)  # This refuses a faulty folder before it is remembered.
            with database.write() as db:
                own_models.remember(db, settings.model)

    @property
    def taggers(self) -> Taggers:
        """Return this process's taggers, which include the shop's own."""
        return self._pool().tool

    def tag(self, reviews: Sequence[Review]) -> list[TaggedReview]:
        """Tag reviews with the live lexicons and weights, and store nothing."""
        taggers = self.taggers
        with self.database.read() as db:
            settle_languages(db, reviews)
            return tag(taggers, live_assigners(db), reviews)

    def ingest(self, submissions: Sequence[Submission]) -> Ingested:
        """Tag and store reviews in one commit."""
        reviews = [each.review for each in submissions]
        with self.database.read() as db:
            settle_languages(db, reviews)
        parts = 1 if len(reviews) < _MIN_REVIEWS_FOR_POOL else _BATCHES_PER_POST
        extracted = self._pool().map_reviews(
            extract_to_store, in_lists(reviews, len(reviews) // parts + 1)
        )
        return self._commit(submissions, list(chain.from_iterable(extracted)))

    def ingest_history(self, batches: Iterable[Sequence[Submission]]) -> Iterator[Ingested]:
        """Tag and store a file's batches, and yield the outcome of each commit.

        Tagging goes on in the pool while earlier batches are stored. A row that is already stored
        is not tagged again.
        """
        waiting: deque[Sequence[Submission]] = deque()
        skipped: list[Ingested] = []

        def untagged() -> Iterator[list[Review]]:
            for batch in batches:
                with self.database.read() as db:
                    settle_languages(db, (each.review for each in batch))
                    if any_known(db, batch):
                        decided = list(zip(batch, admit(db, batch).admissions, strict=True))
                        skipped.append(Ingested([a for _, a in decided if not a.version], []))
                        batch = [each for each, admission in decided if admission.version]
                if batch:
                    waiting.append(batch)
                    yield [each.review for each in batch]

        with closing(self._pool()) as pool:
            tagged, size = pool.map_reviews(extract_to_store, untagged()), 1
            # A commit rewrites a page for most rows that it touches, so later ones hold more.
            while parts := list(islice(tagged, size := min(size + 1, _MAX_BATCHES_PER_COMMIT))):
                submissions = [each for _ in parts for each in waiting.popleft()]
                yield self._commit(submissions, list(chain.from_iterable(parts)))
        yield from skipped

    def adopt_taggers(self) -> None:
        """Mark the corpora that the current tagger has not read, for `reassign` to read again."""
        taggers = self.taggers
        with self.database.read() as db:
            known = corpora.in_use(db)
        for corpus in known:
            label = taggers.label(corpus.language)
            if label and label != corpus.model:
                with self.database.write() as db:
                    current = replace(corpora.get(db, corpus.key), model=label)
                    corpora.publish(db, current, reassign=True)

    def reassign(self, progress: ProgressReporter = progress) -> None:
        """Bring every corpus's stored tags up to its live versions."""
        with self.database.read() as db:
            behind = [(c, size) for c, size in corpora.in_use(db).items() if c.updating]
        for corpus, size in behind:
            with progress(f"Updating {corpus.category}") as report:
                done = 0
                # Assigning holds the interpreter's lock, so a pool of threads would only slow it.
                spread = _on_every_core if process.is_ours() else in_this_process
                for reviews in reassign(self.database, corpus.key, self._extractor(), spread):
                    report((done := done + reviews) / max(size, done, 1))

    def detect_alerts(self) -> None:
        """Test the stored history for alerts.

        It does nothing while more is queued in Kafka, since the reviews' order is not yet known.
        """
        with suppress(UnavailableError):
            if self.relays.backlog():
                return
        detect_in_history(self.database)

    def catch_up(self, progress: ProgressReporter = progress) -> None:
        """Reassign outdated tags and test for alerts now, instead of leaving that to the agent."""
        self.reassign(progress)
        self.detect_alerts()

    def close(self) -> None:
        """Stop the tagging processes, and disconnect from Kafka and Redis."""
        for pool in self._pools.values():
            pool.close()
        self.relays.close()

    def _extractor(self) -> Extractor:
        """Return the function that reads reviews again during a reassignment.

        If a shop's own tagger has gone missing, the error is raised only when a review needs it.
        """
        try:
            return partial(extract, Taggers(self._models()[0]))
        except UserError as error:
            return partial(_refuse, error)

    def _models(self) -> tuple[tuple[Path, ...], tuple[str, ...]]:
        """Return the folders and the labels of the shop's own taggers.

        They are read at each use, since another process may bring a new tagger.
        """
        with self.database.read() as db:
            return own_models.folders_of(db, self.settings.model or ()), own_models.labels(db)

    def _pool(self) -> Pool[Taggers]:
        models = self._models()
        with self._pools_lock:
            if models not in self._pools:
                self._pools[models] = Pool(partial(Taggers, models[0]))
            return self._pools[models]

    def _commit(
        self, submissions: Sequence[Submission], extracted: list[EncodedExtraction]
    ) -> Ingested:
        with self.database.write() as db:
            ingested = ingest(db, submissions, extracted)
        if ingested.changed:
            self.on_change(ingested.changed)
        return ingested


@contextmanager
def open_pipeline(settings: Settings, *, create: bool = False) -> Iterator[Pipeline]:
    """Open a pipeline for a command that changes the state.

    On leaving, it sends the changes to Kafka and Redis.
    """
    database = connect(settings, create=create)
    with database, closing(Pipeline(database, settings)) as pipeline:
        pipeline.relays.attach()
        yield pipeline
        pipeline.relays.flush()


def _on_every_core(
    make: Callable[[], Reassigner], steps: Iterable[Step]
) -> Generator[StepResult, None, None]:
    with closing(Pool(make, ahead=2)) as pool:
        yield from pool.map(Reassigner.compute_changes, steps)


def _refuse(error: UserError, reviews: Sequence[Review]) -> list[Extraction]:
    raise error
