"""Keep the writer in a process of its own.

SQLite gives up the interpreter's lock at every row, and a busy thread keeps it for milliseconds.
So a read that shared a process with ingestion would take seconds.
"""

import asyncio
import logging
import multiprocessing
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing.managers import BaseManager
from threading import Lock
from typing import TypeVar, TypeVarTuple

from ...models.discovery.options import BuildOptions
from ...models.errors import UserError
from ...processors.store.interface import StoreError
from ..process import become_child
from ..settings import Settings
from ..state.backend import connect
from .feed import Feed
from .writer import Writer

log = logging.getLogger(__name__)
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_WRITING_THREADS, _ASKING_THREADS = 32, 4
_QUICK = (Writer.news, Writer.activity, Writer.metrics, Writer.check)


class _Host:
    """The writer's side. It lasts as long as the process, so it closes nothing."""

    def __init__(self, settings: Settings, options: BuildOptions) -> None:
        self._open, feed = ExitStack(), Feed()
        backend = self._open.enter_context(connect(settings))
        self._open.enter_context(backend.following(feed.add))
        self._writer = Writer(backend, settings, options, feed)

    def call(self, method: Callable[[Writer, *Arguments], T], *arguments: *Arguments) -> T:
        try:
            return method(self._writer, *arguments)
        except UserError:
            raise
        except OSError as error:
            raise StoreError(f"The server could not use its disk: {error}.") from None
        except Exception:
            # An exception crosses to the server without its traceback.
            raise RuntimeError(traceback.format_exc()) from None


class _Manager(BaseManager):
    host: Callable[[Settings, BuildOptions], _Host]


_Manager.register("host", _Host)


class WriterProcess:
    """If the process dies, the calls in progress fail and another takes its place."""

    def __init__(self, settings: Settings, options: BuildOptions) -> None:
        self._settings, self._options = settings, options
        self._writing = ThreadPoolExecutor(_WRITING_THREADS)
        self._asking = ThreadPoolExecutor(_ASKING_THREADS)
        self._replacing = Lock()
        self._closed = False
        self._start()

    async def call(self, method: Callable[[Writer, *Arguments], T], *arguments: *Arguments) -> T:
        """Questions have threads of their own, so that they never queue behind writes."""
        threads = self._asking if method in _QUICK else self._writing
        return await asyncio.wrap_future(threads.submit(lambda: self.wait_for(method, *arguments)))

    def wait_for(self, method: Callable[[Writer, *Arguments], T], *arguments: *Arguments) -> T:
        host = self._host
        try:
            return host.call(method, *arguments)
        except (EOFError, OSError):
            with self._replacing:
                if self._host is host and not self._closed:
                    log.warning("The writer's process has ended; restarting it.")
                    self._manager.shutdown()
                    self._start()
            raise StoreError("The server's writer has just restarted. Send this again.") from None

    def close(self) -> None:
        self._closed = True
        self._manager.shutdown()

    def _start(self) -> None:
        self._manager = _Manager(ctx=multiprocessing.get_context("spawn"))
        self._manager.start(become_child)
        self._host = self._manager.host(self._settings, self._options)
