"""Produce a file's rows to the inbox, as history."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from ...models.errors import UserError
from ...processors.decoding import CategoryLimit
from ...processors.people.markers import names_erased_user
from ..files.options import ReadOptions
from ..files.reading import open_reviews
from ..jobs.batches import batched
from ..jobs.id_clashes import register
from ..jobs.screening import Screen, received
from ..settings import Settings
from ..terminal.progress import progress
from .backend import connected
from .broker import Broker
from .inbox import inbox_records
from .log import Origin
from .topics import Topic

logger = logging.getLogger(__name__)


def send(paths: Sequence[Path], settings: Settings, options: ReadOptions) -> None:
    """With Redis, a file keeps the time of its first import, so sending it again undoes no edit."""
    if not settings.kafka:
        raise UserError("Name the brokers with --kafka HOSTS. Without a cluster, use `run`.")
    is_erased: Callable[[bytes], bool]
    with ExitStack() as stack:
        files = [stack.enter_context(open_reviews(path, options)) for path in paths]
        if settings.redis:
            cluster = stack.enter_context(connected(settings))
            broker = cluster.ready_broker()
            arrivals = register(cluster.store, files)
            is_erased = partial(names_erased_user, cluster.store)
        else:
            broker = stack.enter_context(closing(Broker(settings)))
            broker.create_topics()
            now = time.time_ns() // 1_000_000
            arrivals, is_erased = list(range(now, now + len(files))), (lambda _: False)
        screen = Screen(settings.state / "rejected", CategoryLimit(), is_erased)
        for file, arrival in zip(files, arrivals, strict=True):
            sent = 0
            with progress(f"Sending {file.name}") as report:
                for batch in batched(received(screen.reviews(file), arrival)):
                    broker.send(Topic.REVIEWS, inbox_records(batch, Origin.HISTORY))
                    sent += len(batch)
                    report(file.progress())
            logger.info("Sent %s reviews from %s.", f"{sent:,}", file.name)
