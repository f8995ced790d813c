"""Wait for Kafka or the database to come back."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from ...models.errors import UnavailableError
from .. import metrics

log = logging.getLogger(__name__)
T = TypeVar("T")
_PAUSE_SECONDS = 0.5
_REPEAT_SECONDS = 30


class GaveUpError(Exception):
    """The worker was told to stop while it was waiting, so its batch was not committed."""


class Retry:
    """A loop that repeats work while a server is unreachable, until `stopping` is set."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._logged_at = -float("inf")

    async def until_done(self, work: Callable[[], T]) -> T:
        """Run work until it succeeds, in a thread so that Kafka's heartbeats never wait for it."""
        while True:
            try:
                return await asyncio.to_thread(work)
            except UnavailableError as error:
                await self.pause(str(error))

    async def pause(self, cause: str) -> None:
        """Wait before another attempt, or raise `GaveUpError` if the worker is stopping."""
        if self.stopping.is_set():
            raise GaveUpError
        metrics.RETRIES.inc()
        if time.monotonic() - self._logged_at > _REPEAT_SECONDS:
            self._logged_at = time.monotonic()
            log.warning("%s Waiting.", cause)
        await asyncio.sleep(_PAUSE_SECONDS)
