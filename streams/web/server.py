"""Start the server with its child processes, and stop them in order."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import Thread
from types import FrameType

import uvicorn
from threadpoolctl import threadpool_limits

from ...models.discovery.options import BuildOptions
from ...processors.encoding import Encoding
from ...processors.queries.search import warm_up
from ...processors.users.recommendations import Recommender
from ..files.options import RecordOptions
from ..records.reader import RecordReader
from ..runtime.agent import agent_process
from ..runtime.pipeline import open_pipeline
from ..runtime.webhook import Webhook
from ..settings import Schedule, Settings
from .app import create_app
from .options import Serving
from .service import Service
from .writer import Writer, WriterProcess

log = logging.getLogger(__name__)
_SHUTDOWN_SECONDS = 10
_SHORTEST_GOOD_TOKEN = 16


class Server(uvicorn.Server):
    """A Uvicorn server on a socket that is already open. Its address is `url`."""

    def __init__(self, service: Service, listener: socket.socket) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(service),
                log_config=None,
                access_log=False,  # A path may hold a user's id.
                server_header=False,
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
        )
        self._service, self._listener = service, listener
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{port}"

    def post(self, body: bytes) -> None:
        """Store reviews as if this body had been posted."""
        self._service.writer.call(Writer.accept, body)

    def wait(self) -> None:
        """Serve until Ctrl-C or SIGTERM."""
        log.info("The dashboard and the API are at %s (Ctrl-C stops them).", self.url)
        # Uvicorn raises the signal again once it has stopped, and we have yet to tidy up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        logging.getLogger("uvicorn.error").addFilter(_not_cut_off)
        gc.freeze()  # Otherwise each full collection walks every module, and stalls a request.
        threadpool_limits(1)  # A small regression would wait for a second thread on a busy core.
        Thread(target=warm_up, args=[self._service.encoding], daemon=True).start()
        with suppress(KeyboardInterrupt):
            self.run([self._listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Tell the event streams to end when a signal asks the server to stop."""
        self._service.stopping.set()
        super().handle_exit(sig, frame)


def _not_cut_off(record: logging.LogRecord) -> bool:
    """Filter out the tracebacks of requests that stopping cut off, which Uvicorn counts anyway."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


@contextmanager
def running(
    serving: Serving,
    settings: Settings,
    options: BuildOptions,
    schedule: Schedule,
    *,
    reading: RecordOptions | None = None,
    demo: bool = False,
) -> Iterator[Server]:
    """Provide a server with its writer process and, without Kafka, the retraining agent.

    With Kafka, the agent runs separately as `retrainer`. Call `wait` to begin serving.
    """
    Webhook.of(settings)  # A faulty setting is refused now, and not at the first alert.
    reading = reading or RecordOptions()
    reader = RecordReader(reading)
    with ExitStack() as stack:
        listener = stack.enter_context(serving.listen())
        if any(
            0 < len(t or "") < _SHORTEST_GOOD_TOKEN for t in (serving.token, serving.read_token)
        ):
            log.warning("A token this short can be guessed. Try `openssl rand -hex 24`.")
        pipeline = stack.enter_context(open_pipeline(settings, create=True))
        pipeline.taggers.get("en")
        # The child processes multiply only small matrices, where extra threads would just spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        writer = stack.enter_context(closing(WriterProcess(settings, options, reading)))
        if not settings.kafka:
            stack.enter_context(agent_process(settings, options, schedule))
        sys.setswitchinterval(0.001)  # A long read should not hold up a short one.
        encoding = Encoding(pipeline.database, options.encoder)
        recommender = Recommender(pipeline.database)
        service = Service(serving, pipeline, writer, recommender, encoding, reader, demo)
        yield Server(service, listener)
