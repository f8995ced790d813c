"""Settings for a whole process. They are for our own processes, never a program that imports us."""

import gc
import io
import os
import signal
import sys
from pathlib import Path
from threading import Thread

from .terminal.logs import log_to_stderr

_ours = False


def take_charge() -> None:
    global _ours
    _ours = True
    log_to_stderr()
    _let_output_take_any_text()
    # A batch makes thousands of objects and no cycles. By default the collector would go through
    # them, and through every module, often enough to take a seventh of the time.
    gc.set_threshold(400_000)


def _let_output_take_any_text() -> None:
    """Files and pipes get UTF-8, whatever the locale. A terminal shows "?" for what it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def is_ours() -> bool:
    return _ours


def resident_bytes() -> int:
    """On Linux."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def become_child() -> None:
    """Leave Ctrl-C to the parent, and end with it however it ends."""
    take_charge()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(0)
