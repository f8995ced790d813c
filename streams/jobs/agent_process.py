"""Run the agent in a process of its own, so that tagging and requests never wait for it."""

import logging
import multiprocessing
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from ...models.discovery.options import BuildOptions
from ..learning_options import Schedule
from ..process import become_child
from ..settings import Settings
from ..state.backend import connect
from .pipeline import Pipeline

log = logging.getLogger(__name__)
_RESTART_SECONDS = 10
_NICENESS = 10


@contextmanager
def agent_process(settings: Settings, options: BuildOptions, schedule: Schedule) -> Iterator[None]:
    """Keep one running meanwhile. If it dies, another takes its place."""
    leaving = Event()

    def supervise() -> None:
        while not leaving.is_set():
            child = multiprocessing.get_context("spawn").Process(
                target=_main, args=(settings, options, schedule), daemon=True
            )
            child.start()
            while child.is_alive():
                if leaving.wait(0.5):
                    child.terminate()
                    child.join()
                    return
            log.warning("The retraining agent ended with status %s; restarting.", child.exitcode)
            leaving.wait(_RESTART_SECONDS)

    supervisor = Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        leaving.set()
        supervisor.join()


def _main(settings: Settings, options: BuildOptions, schedule: Schedule) -> None:
    become_child()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)

    from .agent import Agent  # Heavy, and of no use to the parent.

    with connect(settings) as backend:
        Agent(Pipeline(backend, settings), options, schedule).run(Event())
