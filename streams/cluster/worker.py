"""A worker: each stage as a Faust agent, from starting up to draining."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterable, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import faust
from faust.app import BootStrategy

from ...models.errors import UserError
from ...models.tagger.taggers import Taggers
from .. import metrics
from ..jobs.webhook import check_url
from ..monitoring import Monitoring, monitored
from ..settings import Settings
from .backend import Cluster
from .broker import Records
from .chores import Chores
from .consuming import LogReader, StageReader
from .patience import GaveUpError, Patience
from .stages import ApplyStage, FeedbackStage, Stage, TagStage
from .topics import Topic

logger = logging.getLogger(__name__)
_DRAIN_SECONDS = 20
_LAST_READ_SECONDS = 3
_AFTER_FAILURE_SECONDS = 30
_THREADS = 12
"""More than the stages and chores, so that none waits for another that is waiting for a server."""


class _OnlyAgents(BootStrategy):
    enable_kafka = enable_web = enable_sensors = False


class _Agents(faust.App):
    """Faust with no broker client, web server or tables of its own. `consuming.py` says why."""

    BootStrategy = _OnlyAgents
    logger = logging.getLogger("faust.app")

    async def on_first_start(self) -> None:
        """It would make folders for the tables."""


class _Batch(NamedTuple):
    records: Records
    stored: asyncio.Future[None]


def run_worker(settings: Settings, monitoring: Monitoring, stall_seconds: float) -> None:
    if settings.webhook:
        check_url(settings.webhook)
    with closing(Cluster(settings)) as cluster:
        worker = Worker(cluster, Taggers(settings.model or ()))
        metrics.watch(cluster.store)
        gc.freeze()  # Otherwise each full collection walks every module.
        # Tagging gives up the interpreter at each array operation, and must get it back soon.
        sys.setswitchinterval(0.001)
        alive = partial(worker.check_alive, stall_seconds)
        with monitored(monitoring, ready=worker.check_ready, alive=alive):
            asyncio.run(worker.run())


class Worker:
    def __init__(self, cluster: Cluster, taggers: Taggers) -> None:
        self._cluster = cluster
        self._taggers = taggers
        self._patience = Patience()
        self._applying = ApplyStage(cluster.store)
        self._readers: list[StageReader] = []

    async def run(self) -> None:
        """Until SIGTERM or SIGINT. Any unforeseen error ends the process with nothing committed."""
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        stop = asyncio.Event()

        def on_signal() -> None:
            self._patience.stopping.set()
            stop.set()

        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
        with suppress(GaveUpError):
            await self._patience.until_done(self._cluster.check)
            await self._patience.until_done(self._cluster.ready_broker)
            await self._patience.until_done(self._cluster.store.refuse_eviction)
            await self._work(stop)
        logger.info("The worker has stopped.")

    def check_alive(self, stall_seconds: float) -> None:
        # Corrections wait for their reviews, so the other two stages speak for them.
        for reader in self._readers:
            if reader.stage.topic is not Topic.FEEDBACK:
                reader.check_progress(stall_seconds)

    def check_ready(self) -> None:
        self._cluster.store.check()
        if not self._readers or any(reader.assigned is None for reader in self._readers):
            raise UserError("The worker has yet to join its consumer groups.")

    async def _work(self, stop: asyncio.Event) -> None:
        cluster, patience = self._cluster, self._patience
        app = _Agents("aspectstream", web_enabled=False, loop=asyncio.get_running_loop())
        stages: list[tuple[type[StageReader], Stage]] = [
            (StageReader, TagStage(cluster, self._taggers)),
            (StageReader, FeedbackStage(cluster, self._taggers, patience.stopping)),
            (LogReader, self._applying),
        ]
        self._readers = [kind(cluster, s, self._agent(app, s), patience) for kind, s in stages]
        await app.start()
        app.flow_control.resume()
        logger.info("Reading %s.", ", ".join(cluster.broker.name(s.topic) for _, s in stages))
        try:
            async with asyncio.TaskGroup() as tasks:
                readers = [tasks.create_task(_until_given_up(reader)) for reader in self._readers]
                chores = [
                    tasks.create_task(self._repeat(chore, seconds))
                    for chore, seconds in Chores(cluster, self._readers, self._applying).schedule()
                ]
                await stop.wait()
                await self._drain(readers)
                for task in readers + chores:
                    task.cancel()
        finally:
            patience.stopping.set()
            await app.stop()

    def _agent(self, app: faust.App, stage: Stage) -> Callable[[Records], Awaitable[None]]:
        """Make the stage an agent, and return the way to hand it a batch and await the outcome."""
        channel = app.channel()
        done = metrics.RECORDS.labels(stage.name)
        metrics.DEAD_LETTERS.labels(stage.name)

        async def agent(batches: AsyncIterable[_Batch]) -> None:
            async for records, stored in batches:
                try:
                    await self._patience.until_done(partial(stage.process, records))
                except Exception as error:
                    # Left to Faust, it would restart the agent and the batch would be skipped.
                    if not stored.cancelled():
                        stored.set_exception(error)
                else:
                    done.inc(len(records))
                    if not stored.cancelled():
                        stored.set_result(None)

        async def hand_over(records: Records) -> None:
            batch = _Batch(records, asyncio.get_running_loop().create_future())
            await channel.put(batch)  # type: ignore[arg-type]
            await batch.stored

        app.agent(channel, name=stage.name)(agent)
        return hand_over

    async def _drain(self, running: list[asyncio.Task[None]]) -> None:
        """Finish the batches in hand, then apply what they put in the log."""
        *inboxes, log = self._readers
        for reader in inboxes:
            reader.finish()
        await asyncio.wait(running[:-1], timeout=_DRAIN_SECONDS / 2)
        log.finish(_LAST_READ_SECONDS)
        await asyncio.wait(running, timeout=_DRAIN_SECONDS / 2)

    async def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        while True:
            try:
                await self._patience.until_done(chore)
            except GaveUpError:
                return
            except Exception:
                logger.exception("A chore failed. Reviews flow on, and it will be tried again.")
                await asyncio.sleep(_AFTER_FAILURE_SECONDS)
            await asyncio.sleep(seconds)


async def _until_given_up(reader: StageReader) -> None:
    with suppress(GaveUpError):
        await reader.run()
