"""What the routes work with."""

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
class Allowance:
    """Refuses work beyond a limit, so that no queue grows. For the event loop's thread only."""

    left: int
    refusal: str

    def require(self, amount: int = 1) -> None:
        if amount > self.left:
            raise BusyError(self.refusal)

    @contextmanager
    def taken(self, amount: int = 1) -> Iterator[None]:
        self.require(amount)
        self.left -= amount
        try:
            yield
        finally:
            self.left += amount


@dataclass(frozen=True, slots=True)
class Service:
    serving: Serving
    pipeline: Pipeline
    """For reading, and for tagging without storing. The writer has its own."""
    writer: WriterProcess
    recommender: Recommender
    encoding: Encoding
    reader: RecordReader
    demo: bool = False
    stopping: Event = field(default_factory=Event)
    posted_bytes: Allowance = field(
        default_factory=lambda: Allowance(MOST_WAITING_BYTES, "The server is behind. Retry soon.")
    )
    tagged_bytes: Allowance = field(
        default_factory=lambda: Allowance(MAX_BATCH_BYTES, "Much is being tagged. Retry soon.")
    )
    uploads: Allowance = field(
        default_factory=lambda: Allowance(1, "Another file is being imported. Wait for it to end.")
    )
    previews: Allowance = field(
        default_factory=lambda: Allowance(2, "Other files are being previewed. Retry soon.")
    )
    followers: Allowance = field(
        default_factory=lambda: Allowance(MOST_FOLLOWERS, "Too many event streams are open.")
    )


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _database(request: Request) -> Database:
    return (await _service(request)).pipeline.database


TheService = Annotated[Service, Depends(_service)]
TheDatabase = Annotated[Database, Depends(_database)]
