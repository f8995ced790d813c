"""What the routes work with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import Annotated

from fastapi import Depends, Request

from ...processors.queries.recommendations import Recommender
from ...processors.store.interface import Store
from ...processors.tagging import Tagging
from .bodies import MAX_BATCH_BYTES
from .errors import BusyError
from .options import Serving
from .writer_process import WriterProcess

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
    store: Store
    writer: WriterProcess
    tagging: Tagging
    recommender: Recommender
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
    followers: Allowance = field(
        default_factory=lambda: Allowance(MOST_FOLLOWERS, "Too many event streams are open.")
    )


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _store(request: Request) -> Store:
    return (await _service(request)).store


TheService = Annotated[Service, Depends(_service)]
TheStore = Annotated[Store, Depends(_store)]
