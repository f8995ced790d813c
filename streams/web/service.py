"""The objects that the routes share, and the quotas that bound their work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import Annotated

from fastapi import Depends, Request

from ...processors.database.engine import Database
from ...processors.encoding import Encoding
from ...processors.users.recommendations import Recommender
from ..records.reader import RecordReader
from ..runtime.pipeline import Pipeline
from .bodies import MAX_BATCH_BYTES
from .errors import BusyError
from .options import Serving
from .writer import WriterProcess

MOST_WAITING_BYTES = 4 * MAX_BATCH_BYTES
MOST_FOLLOWERS = 100


@dataclass(slots=True)
class Quota:
    """A limit on work in progress, so that no queue grows. Use it only on the event loop."""

    left: int
    refusal: str

    def require(self, amount: int = 1) -> None:
        """Raise `BusyError` unless this amount is available."""
        if amount > self.left:
            raise BusyError(self.refusal)

    @contextmanager
    def reserved(self, amount: int = 1) -> Iterator[None]:
        """Hold this amount while the block runs, or raise `BusyError`."""
        self.require(amount)
        self.left -= amount
        try:
            yield
        finally:
            self.left += amount


@dataclass(frozen=True, slots=True)
class Service:
    """Everything that a route may need: the pipeline, the writer, the models and the quotas."""

    serving: Serving
    pipeline: Pipeline
    """This one reads, and tags without storing. The writer has its own."""
    writer: WriterProcess
    recommender: Recommender
    encoding: Encoding
    reader: RecordReader
    demo: bool = False
    stopping: Event = field(default_factory=Event)
    posted_bytes: Quota = field(
        default_factory=lambda: Quota(MOST_WAITING_BYTES, "The server is behind. Retry soon.")
    )
    tagged_bytes: Quota = field(
        default_factory=lambda: Quota(MAX_BATCH_BYTES, "Much is being tagged. Retry soon.")
    )
    uploads: Quota = field(
        default_factory=lambda: Quota(1, "Another file is being imported. Wait for it to end.")
    )
    previews: Quota = field(
        default_factory=lambda: Quota(2, "Other files are being previewed. Retry soon.")
    )
    followers: Quota = field(
        default_factory=lambda: Quota(MOST_FOLLOWERS, "Too many event streams are open.")
    )


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _database(request: Request) -> Database:
    return (await _service(request)).pipeline.database


TheService = Annotated[Service, Depends(_service)]
TheDatabase = Annotated[Database, Depends(_database)]
