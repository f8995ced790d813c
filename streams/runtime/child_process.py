"""Host an object in a child process, and start a new process if that one dies.

The pool's taggers, the server's writer and its retraining agent are each hosted in this way.
"""

import multiprocessing
import traceback
from collections.abc import Callable
from multiprocessing.managers import BaseManager
from threading import Lock
from typing import Any, Generic, Literal, TypeVar, TypeVarTuple

from ...models.errors import UnavailableError, UserError
from ..process import become_child

Hosted = TypeVar("Hosted")
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class ChildDiedError(UnavailableError):
    """The child process died during a call. The next call starts a new process."""


class _Host:
    """The object's holder in the child. It lasts as long as the process, so it closes nothing."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make, self._making = make, Lock()
        self._hosted: object = None

    def call(self, method: Callable[..., T], *arguments: object) -> T:
        try:
            with self._making:
                if self._hosted is None:
                    self._hosted = self._make()
            return method(self._hosted, *arguments)
        except UserError:
            raise
        except OSError as error:
            raise UnavailableError(f"Could not use the disk: {error}.") from None
        except Exception:
            # An exception crosses to the parent without its traceback.
            raise RuntimeError(traceback.format_exc()) from None


class _Manager(BaseManager):
    host: Callable[[Callable[[], object]], _Host]


_Manager.register("host", _Host)


class ChildProcess(Generic[Hosted]):
    """A handle on an object that `make` creates in a child process.

    Threads may call it at once. Each has its own pipe, so a child that dies in the middle of a
    reply blocks none of them. `task` names the child's work in error messages.
    """

    def __init__(
        self, task: str, make: Callable[[], Hosted], start: Literal["fork", "spawn"] = "spawn"
    ) -> None:
        self._task, self._make = task, make
        self._starting = Lock()
        self._closed = False
        self._host: _Host | None = None
        if start == "fork":
            self._running(start)

    def call(self, method: Callable[[Hosted, *Arguments], T], *arguments: *Arguments) -> T:
        """Run `method(hosted, *arguments)` in the child, starting the child if need be."""
        host = None
        try:
            host = self._running("spawn")
            return host.call(method, *arguments)
        except (EOFError, OSError):
            with self._starting:
                if host is self._host:
                    self._stop()
            raise ChildDiedError(
                f"The process that was {self._task} has been killed, perhaps for lack of memory. "
                "Try again."
            ) from None

    def close(self) -> None:
        """Stop the child process for good."""
        with self._starting:
            self._closed = True
            self._stop()

    def _running(self, start: str) -> _Host:
        with self._starting:
            if self._closed:
                raise EOFError
            if self._host is None:
                context: Any = multiprocessing.get_context(start)
                self._manager = _Manager(ctx=context)
                self._manager.start(become_child)
                self._host = self._manager.host(self._make)
            return self._host

    def _stop(self) -> None:
        if self._host is not None:
            self._host = None
            self._manager.shutdown()
