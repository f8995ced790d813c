"""Serve /metrics, /healthz and /readyz for the worker and the retrainer, which have no API."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from ..models.errors import UserError
from .flags import Option

Check = Callable[[], None]
"""A health check raises `UserError`, with the reason, if something is wrong."""


@dataclass(frozen=True, slots=True)
class Monitoring:
    """The flags that say where metrics and health checks are served."""

    metrics_port: Annotated[
        int | None,
        Option(min=1, max=65535, help="Serve /metrics, /healthz and /readyz on this port."),
    ] = None
    metrics_host: Annotated[
        str, Option(help="The address that --metrics-port listens on. It asks for no password.")
    ] = "127.0.0.1"


@contextmanager
def monitored(options: Monitoring, *, ready: Check, alive: Check = lambda: None) -> Iterator[None]:
    """Serve the metrics and health checks while the block runs, if a port is given."""
    if options.metrics_port is None:
        yield
        return

    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    from prometheus_client import generate_latest

    checks = {"/healthz": alive, "/readyz": ready}

    def answer(path: str) -> tuple[int, bytes]:
        if path == "/metrics":
            return 200, generate_latest()
        if path not in checks:
            return 404, b"Try /metrics, /healthz or /readyz.\n"
        try:
            checks[path]()
        except UserError as error:
            return 503, f"{error}\n".encode()
        return 200, b"ok\n"

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = answer(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    address = (options.metrics_host, options.metrics_port)
    try:
        server = ThreadingHTTPServer(address, Handler)
    except OSError as error:
        raise UserError(
            f"Could not listen on {address[0]}:{address[1]}: {error.strerror}. "
            "Choose another --metrics-port or --metrics-host."
        ) from error
    threading.Thread(target=server.serve_forever, name="monitoring", daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()
