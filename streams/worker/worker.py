"""Run a worker, with a Faust agent for each stage and periodic task, from start to shutdown."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterable, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any, NamedTuple

import faust
from faust.app import BootStrategy

from ...models.errors import UserError
from .. import metrics
from ..files.options import RecordOptions
from ..kafka.broker import Broker
from ..kafka.errors import KafkaRefusalError
from ..kafka.input_topic import InputDecoder
from ..kafka.topics import Topic
from ..monitoring import Monitoring, monitored
from ..runtime.pipeline import Pipeline
from ..runtime.state import connect
from ..runtime.webhook import Webhook
from ..settings import Settings
from .consuming import StageReader
from .periodic_tasks import PeriodicTasks
from .retry import GaveUpError, Retry
from .stages import FeedbackStage, ReviewStage, Stage

log = logging.getLogger(__name__)
_DRAIN_SECONDS = 10
_AFTER_FAILURE_SECONDS = 30
_THREADS = 14
"""There are more threads than agents, so none waits behind one that waits for a server."""


class _OnlyAgents(BootStrategy):
    enable_kafka = enable_web = enable_sensors = False


class _Agents(faust.App):
    """A Faust app with no broker client, web server or tables. `consuming.py` says why."""

    BootStrategy = _OnlyAgents
    logger = logging.getLogger("faust.app")

    async def on_first_start(self) -> None:
        """Do nothing, where Faust would make folders for its tables."""


class _Job(NamedTuple):
    arguments: tuple[Any, ...]
    done: asyncio.Future[None]


def run_worker(
    settings: Settings, reading: RecordOptions, monitoring: Monitoring, stall_seconds: float
) -> None:
    """Run a worker, with its metrics and health checks, until it gets SIGTERM or SIGINT."""
    if not settings.kafka:
        raise UserError("A worker reads Kafka. Name the brokers with --kafka HOSTS.")
    Webhook.of(settings)  # A faulty setting is refused now, and not at the first alert.
    worker = Worker(settings, reading)
    gc.freeze()  # Otherwise each full collection walks every module.
    # Tagging gives up the interpreter at each array operation, and must get it back soon.
    sys.setswitchinterval(0.001)
    alive = partial(worker.check_alive, stall_seconds)
    with monitored(monitoring, ready=worker.check_ready, alive=alive):
        asyncio.run(worker.run())


class Worker:
    """One process that consumes the reviews and feedback topics into the database."""

    def __init__(self, settings: Settings, reading: RecordOptions) -> None:
        self._decoder = InputDecoder(settings, reading)
        self._settings = settings
        self._retry = Retry()
        self._pipeline: Pipeline | None = None
        self._readers: list[StageReader] = []

    async def run(self) -> None:
        """Work until SIGTERM or SIGINT. An unexpected error ends it, with its batch uncommitted."""
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        stop = asyncio.Event()

        def on_signal() -> None:
            self._retry.stopping.set()
            stop.set()

        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
        with ExitStack() as stack, suppress(GaveUpError):
            self._pipeline = pipeline = await self._retry.until_done(partial(self._open, stack))
            broker = pipeline.relays.broker
            assert broker
            # The outputs come first: if one is someone else's, nothing at all is created.
            await self._retry.until_done(pipeline.relays.sinks[0].attach)
            await self._retry.until_done(partial(broker.create, [Topic.REVIEWS, Topic.FEEDBACK]))
            await self._retry.until_done(pipeline.relays.attach)
            try:
                await self._work(pipeline, broker, stop)
            except* UserError as errors:
                raise errors.exceptions[0] from None
        log.info("The worker has stopped.")

    def check_alive(self, stall_seconds: float) -> None:
        """Raise an error if reviews are waiting and the worker has stalled."""
        # Corrections wait for their reviews, so only the reviews' stage is checked.
        for reader in self._readers[:1]:
            reader.check_progress(stall_seconds)

    def check_ready(self) -> None:
        """Raise an error unless the worker has joined its groups and can use the database."""
        if not (self._pipeline and self._readers) or any(r.assigned is None for r in self._readers):
            raise UserError("The worker has yet to join its consumer groups.")
        self._pipeline.database.check()

    def _open(self, stack: ExitStack) -> Pipeline:
        database = stack.enter_context(connect(self._settings, create=True))
        metrics.watch(database)
        pipeline = stack.enter_context(closing(Pipeline(database, self._settings)))
        pipeline.taggers.get("en")
        return pipeline

    async def _work(self, pipeline: Pipeline, broker: Broker, stop: asyncio.Event) -> None:
        app = _Agents("aspectstream", web_enabled=False, loop=asyncio.get_running_loop())
        reviews, feedback = ReviewStage(pipeline, self._decoder), FeedbackStage(pipeline)
        correct = partial(feedback.process_when_ready, broker=broker, stop=self._retry.stopping)
        stages: dict[Stage, Callable[..., None]] = {reviews: reviews.process, feedback: correct}
        self._readers = [
            StageReader(pipeline.database, broker, at, self._agent(app, at.name, work), self._retry)
            for at, work in stages.items()
        ]
        schedule = PeriodicTasks(pipeline, broker, self._readers, reviews).schedule()
        periodic = [
            (self._agent(app, name, work), pause) for name, (work, pause) in schedule.items()
        ]
        await app.start()
        app.flow_control.resume()
        log.info("Reading %s.", ", ".join(broker.name(stage.topic) for stage in stages))
        try:
            async with asyncio.TaskGroup() as tasks:
                readers = [tasks.create_task(_until_given_up(reader)) for reader in self._readers]
                repeated = [tasks.create_task(_repeat(*task)) for task in periodic]
                await stop.wait()
                for reader in self._readers:
                    reader.finish()
                await asyncio.wait(readers, timeout=_DRAIN_SECONDS)
                for task in readers + repeated:
                    task.cancel()
            await asyncio.to_thread(pipeline.relays.flush, _DRAIN_SECONDS)
        finally:
            self._retry.stopping.set()
            await app.stop()

    def _agent(
        self, app: faust.App, name: str, work: Callable[..., object]
    ) -> Callable[..., Awaitable[None]]:
        """Make a Faust agent that runs `work`, and return a function that awaits one job."""
        channel = app.channel()

        async def agent(jobs: AsyncIterable[_Job]) -> None:
            async for arguments, done in jobs:
                try:
                    await self._retry.until_done(partial(work, *arguments))
                except Exception as error:
                    # Left to Faust, it would restart the agent and the batch would be skipped.
                    if not done.cancelled():
                        done.set_exception(error)
                else:
                    if not done.cancelled():
                        done.set_result(None)

        async def hand_over(*arguments: object) -> None:
            job = _Job(arguments, asyncio.get_running_loop().create_future())
            await channel.put(job)  # type: ignore[arg-type]
            await job.done

        app.agent(channel, name=name)(agent)
        return hand_over


async def _repeat(task: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await task()
        except GaveUpError:
            return
        except KafkaRefusalError:
            raise
        except Exception as error:
            message = "A periodic task failed. Reviews flow on, and it will be tried again. %s"
            log.error(message, error, exc_info=not isinstance(error, UserError))
            await asyncio.sleep(_AFTER_FAILURE_SECONDS)
        await asyncio.sleep(seconds)


async def _until_given_up(reader: StageReader) -> None:
    with suppress(GaveUpError):
        await reader.run()
