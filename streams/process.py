"""Configure a whole process: its logging, output encoding and garbage collection.

This is done only in our own commands and their children, never in a program that imports us.
"""

import gc
import io
import logging
import os
import signal
import sys
from pathlib import Path
from threading import Thread

from ..models.quoting import printable

_ours = False


def configure_process() -> None:
    """Set up logging, output and garbage collection, and mark the process as our own."""
    global _ours
    _ours = True
    log_to_stderr()
    _let_output_take_any_text()
    # A batch makes thousands of objects and no cycles. By default the collector would go through
    # them, and through every module, often enough to take a seventh of the time.
    gc.set_threshold(400_000)


def _let_output_take_any_text() -> None:
    """Write UTF-8 to files and pipes in any locale, and "?" for what a terminal cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def is_ours() -> bool:
    """Tell whether this process is one of our commands, rather than a program that imports us."""
    return _ours


def resident_bytes() -> int:
    """Return how much memory this process has resident. It works only on Linux."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def become_child() -> None:
    """Configure a child process to ignore Ctrl-C, and to end whenever its parent does."""
    configure_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(0)


class _OneLine(logging.Formatter):
    """A formatter that keeps each message on one line, whatever text it quotes."""

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


class _Stderr(logging.Handler):
    """A handler that looks up stderr each time, since a progress bar replaces it while shown."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    """Send our log messages to stderr, one line each."""
    handler = _Stderr()
    handler.setFormatter(_OneLine())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("aspectstream").setLevel(logging.INFO)
