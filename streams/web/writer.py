"""The server's writer process, which makes every change to reviews and keeps the live feed.

SQLite gives up the interpreter's lock at every row, and a busy thread keeps it for milliseconds.
So a read that shared a process with ingestion would take seconds.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TypeVar, TypeVarTuple

from msgspec import Struct
from prometheus_client import generate_latest

from ...models.discovery.options import BuildOptions
from ...models.errors import UnavailableError
from ...models.iterables import in_lists
from ...processors.feedback.correcting import correct
from ...processors.queries import AlertStatus
from ...processors.queries.alerts import statuses
from ...processors.users.erasure import Erased
from .. import metrics
from ..files.options import ReadOptions, RecordOptions
from ..files.preview import Preview, preview
from ..records.reader import RecordReader
from ..runtime.child_process import ChildProcess
from ..runtime.erasing import erase_everywhere
from ..runtime.id_clashes import check_ids
from ..runtime.import_reports import Imported
from ..runtime.pipeline import Pipeline
from ..runtime.state import connect
from ..settings import Settings
from .bodies import Refused, records_in
from .feed import Feed, News
from .intake import Intake, Receipt
from .uploads import Upload

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_WRITING_THREADS, _ASKING_THREADS = 32, 4
_ALERTS_SECONDS, _ALERTS_SHARE = 1, 0.02
"""Alerts are read this often, unless that would take more than this share of the time."""
_CORRECTIONS_PER_COMMIT = 200
"""Each correction runs the tagger, and other writers wait meanwhile."""


class Corrected(Struct):
    """The reply to posted corrections, which says how many were applied and which were not."""

    accepted: int
    rejected: list[Refused]


class Activity(Struct):
    """The recent rate of tagging, and the backlog."""

    per_second: list[int]
    """This counts the reviews tagged in each of the last 300 seconds, oldest first."""
    backlog: int
    """This many records are waiting in Kafka for the workers."""


class Writer:
    """The object that lives in the writer process. Many threads call its methods at once."""

    def __init__(self, settings: Settings, options: BuildOptions, reading: RecordOptions) -> None:
        self._database, self._options, self._feed = connect(settings), options, Feed()
        self._pipeline = pipeline = Pipeline(self._database, settings)
        self._intake = Intake(pipeline, RecordReader(reading))
        self._alert_statuses: dict[str, AlertStatus] = {}
        self._alerts_due, self._reading_alerts = 0.0, Lock()
        metrics.watch(self._database)
        pipeline.relays.keep_relaying()
        if pipeline.relays.broker:
            from ..kafka.publishing import follow_arrivals

            follow_arrivals(pipeline.relays.broker, self._feed.add)
        else:
            pipeline.on_change = self._feed.add

    def accept(self, body: bytes) -> Receipt:
        """Store the reviews in a posted body."""
        return self._intake.accept(records_in(body))

    def correct(self, body: bytes) -> Corrected:
        """Apply the corrections in a posted body."""
        records, taggers, rejected = records_in(body), self._pipeline.taggers, []
        for batch in in_lists(records, _CORRECTIONS_PER_COMMIT):
            with self._database.write() as db:
                refusals = correct(db, taggers, [record.json for record in batch])
            rejected += [Refused(batch[at].position, reason) for at, reason in refusals]
        return Corrected(len(records) - len(rejected), rejected)

    def preview(self, path: Path, reading: ReadOptions) -> Preview:
        """Show how an uploaded file would be read, and check its ids against the stored ones."""
        return preview(path, reading, lambda file: check_ids(self._database, [file]))

    def upload(self, path: Path, reading: ReadOptions, report: Imported) -> Imported:
        """Import an uploaded file, and return its finished report."""
        return Upload(self._pipeline, report).run(path, reading, self._options)

    def erase(self, user_id: str) -> Erased:
        """Erase a user, and tell Kafka and Redis before returning."""
        erased = erase_everywhere(self._pipeline, user_id)
        self._pipeline.relays.flush()
        return erased

    def news(self, total: int | None, most: int) -> News:
        """Return the live feed's reviews since the first `total`, as `Feed.since` does."""
        return self._feed.since(total, most)

    def alert_statuses(self) -> dict[str, AlertStatus]:
        """Return each alert's status by id, from a poll that all followers share.

        The database is polled because any process may change an alert.
        """
        with self._reading_alerts, suppress(UnavailableError):
            if (start := time.monotonic()) >= self._alerts_due:
                with self._database.read() as db:
                    self._alert_statuses = statuses(db)
                took = time.monotonic() - start
                self._alerts_due = start + max(_ALERTS_SECONDS, took / _ALERTS_SHARE)
        return self._alert_statuses

    def activity(self) -> Activity:
        """Return the recent rate of tagging, and Kafka's backlog."""
        return Activity(self._feed.per_second(), self._pipeline.relays.backlog())

    def metrics(self) -> bytes:
        """Return this process's metrics in Prometheus's text format."""
        return generate_latest()

    def check(self) -> None:
        """Raise an error if the database cannot be used."""
        self._database.check()


class WriterProcess(ChildProcess[Writer]):
    """The server's handle on the child process that hosts the `Writer`."""

    def __init__(self, settings: Settings, options: BuildOptions, reading: RecordOptions) -> None:
        super().__init__("writing", partial(Writer, settings, options, reading))
        self._writing = ThreadPoolExecutor(_WRITING_THREADS)
        self._asking = ThreadPoolExecutor(_ASKING_THREADS)
        self._waiting_for_servers = ThreadPoolExecutor(_ASKING_THREADS)
        self.call(Writer.news, None, 0)

    async def ask(self, method: Callable[[Writer, *Arguments], T], *arguments: *Arguments) -> T:
        """Await a method of the writer. Reads have their own threads, and never wait for writes."""
        threads = self._writing
        if method in (Writer.news, Writer.metrics):
            threads = self._asking
        elif method in (Writer.activity, Writer.alert_statuses, Writer.check):
            threads = self._waiting_for_servers
        return await asyncio.wrap_future(threads.submit(lambda: self.call(method, *arguments)))
