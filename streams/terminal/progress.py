"""Show progress on stderr, as bars in a terminal and otherwise as log lines."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 3


class ProgressReporter(Protocol):
    """A way to show how far a task has come. `progress` is the one for commands."""

    def __call__(
        self, task: str, *, measured: bool = True
    ) -> AbstractContextManager[Callable[[float], None]]: ...


@contextmanager
def progress(task: str, *, measured: bool = True) -> Iterator[Callable[[float], None]]:
    """Show a task's progress. Yields a function that takes the share of it that is done.

    A task that is not `measured` reports seldom or never, so its bar is redrawn by a thread and
    pulses until the first report. Without a terminal, such a task gets brief lines in the log.
    """
    if not sys.stderr.isatty():
        yield (lambda share: None) if measured else _log_lines(task)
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
        yield lambda share: bar.update(line, total=1, completed=share, refresh=True)


def _log_lines(task: str) -> Callable[[float], None]:
    log.info("%s…", task)
    last_line_at = time.monotonic()

    def report(share: float) -> None:
        nonlocal last_line_at
        if time.monotonic() - last_line_at >= _SECONDS_BETWEEN_LINES:
            log.info("%s… %.0f%%", task, 100 * share)
            last_line_at = time.monotonic()

    return report
