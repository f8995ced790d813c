"""Everything that the server does to reviews, and what it hears of them."""

from pathlib import Path

from msgspec import Struct
from prometheus_client import generate_latest

from ...models.discovery.options import BuildOptions
from ...processors.people.erasure import Erased
from ...processors.sentiment.feedback import correct
from .. import metrics
from ..files.options import ReadOptions
from ..jobs.pipeline import Pipeline
from ..settings import Settings
from ..state.backend import Backend
from ..state.erasing import erase_everywhere
from .bodies import Refused, records_in
from .feed import Feed, News
from .intake import Intake, Receipt
from .uploads import Imported, import_file


class Corrected(Struct):
    accepted: int
    rejected: list[Refused]


class Activity(Struct):
    per_second: list[int]
    """Reviews tagged in each of the last 300 seconds, oldest first."""
    backlog: int
    """Accepted, and waiting for a cluster's workers."""


class Writer:
    """Its methods are called from many threads."""

    def __init__(
        self, backend: Backend, settings: Settings, options: BuildOptions, feed: Feed
    ) -> None:
        self._backend, self._settings, self._options, self._feed = backend, settings, options, feed
        self._pipeline = Pipeline(backend, settings)
        self._intake = Intake(backend)
        metrics.watch(backend.store)

    def accept(self, body: bytes) -> Receipt:
        return self._intake.accept(records_in(body))

    def correct(self, body: bytes) -> Corrected:
        backend, records = self._backend, records_in(body)
        given = [record.json for record in records]
        refusals = correct(backend.store, backend.record, self._pipeline.taggers, given)
        rejected = [Refused(records[at].position, reason) for at, reason in refusals]
        return Corrected(len(records) - len(rejected), rejected)

    def upload(self, path: Path, reading: ReadOptions) -> Imported:
        return import_file(self._pipeline, self._options, path, reading)

    def erase(self, user_id: str) -> Erased:
        return erase_everywhere(self._backend, self._settings, user_id)

    def news(self, total: int | None, most: int) -> News:
        return self._feed.since(total, most)

    def activity(self) -> Activity:
        return Activity(self._feed.per_second(), self._backend.backlog())

    def metrics(self) -> bytes:
        return generate_latest()

    def check(self) -> None:
        self._backend.check()
