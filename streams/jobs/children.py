"""How the server's helper processes behave."""

import multiprocessing
import os
import signal
from threading import Thread

from ..terminal.logs import log_to_stderr


def become_child() -> None:
    """Leave Ctrl-C to the parent, and end with it however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log_to_stderr()
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
