"""Progress bars on stderr, for a person at a terminal."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

log = logging.getLogger(__name__)


class ProgressReporter(Protocol):
    """Shows how far a task has come. `progress` is the one for a terminal."""

    def __call__(
        self, task: str, *, measured: bool = True
    ) -> AbstractContextManager[Callable[[float], None]]: ...


@contextmanager
def progress(task: str, *, measured: bool = True) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. A task that is not `measured` only pulses."""
    if not sys.stderr.isatty():
        if not measured:
            log.info("%s…", task)
        yield lambda share: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    name = TextColumn("{task.description}", markup=False)
    columns = (name, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    # With no thread to redraw it, the command is free to fork.
    with Progress(
        *columns, console=console, auto_refresh=not measured, transient=True, redirect_stdout=False
    ) as bar:
        line = bar.add_task(task, total=1 if measured else None)
        yield lambda share: bar.update(line, completed=share, refresh=True)
