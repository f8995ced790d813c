"""The commands that start the web server: `serve`, and `demo` with its invented reviews."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from ..files.options import RecordOptions
from ..flags import Option
from ..settings import LearningOptions, Schedule, Settings
from ..web.options import Serving

log = logging.getLogger(__name__)


def demo(
    serving: Serving,
    learning: LearningOptions,
    no_serve: Annotated[bool, Option(help="Print the recap and the alerts, and stop.")] = False,
    state: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Where to store it. The default is .aspectstream/demo, emptied first.",
        ),
    ] = None,
) -> None:
    """Try aspectstream on 500 invented reviews, the newest arriving live on the dashboard."""
    from ..demo import sample

    options = learning.for_build()
    if not no_serve:
        serving.check()
    with sample.demo_settings(state) as settings:
        log.info("The demo's reviews and products are invented. They go in %s.", settings.state)
        if no_serve:
            sample.import_history(settings, options, sample.lines())
            return
        history, newest = sample.history_and_newest()
        sample.import_history(settings, options, history)

        import webbrowser
        from threading import Thread

        from ..web.server import running

        with running(serving, settings, options, Schedule(), demo=True) as server:
            if sys.stdin.isatty() and sys.stderr.isatty():
                Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
            Thread(target=sample.trickle, args=[newest, server.post], daemon=True).start()
            server.wait()


def serve(
    settings: Settings,
    serving: Serving,
    reading: RecordOptions,
    learning: LearningOptions,
    schedule: Schedule,
) -> None:
    """Serve the HTTP API and the dashboard. Without --kafka, it also retrains in the background."""
    serving.check()

    from ..web.server import running

    with running(serving, settings, learning.for_build(), schedule, reading=reading) as server:
        server.wait()


COMMANDS = (demo, serve)
