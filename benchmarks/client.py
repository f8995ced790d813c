"""Start the server, and time calls to it."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from common import COMMAND


class Client:
    def __init__(self, address: str) -> None:
        self._connection = HTTPConnection(address)

    def call(self, path: str, body: bytes | None = None, method: str = "") -> tuple[float, Any]:
        """Milliseconds, and the reply. A path is under /v1 unless it starts with a slash."""
        started = time.perf_counter()
        url = path if path.startswith("/") else f"/v1/{path}"
        self._connection.request(method or ("POST" if body else "GET"), url, body)
        reply = self._connection.getresponse()
        content = reply.read()
        taken = (time.perf_counter() - started) * 1000
        assert reply.status == 200, (path, content)
        return taken, json.loads(content) if "json" in reply.headers["content-type"] else content


@contextmanager
def serving(state: Path, *more: str) -> Iterator[str]:
    words = [COMMAND, "serve", "--state", str(state), *more, "--port", "0"]
    words += ["--retrain-after", "10000000"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            announced = next(line for line in server.stderr if "http://" in line)
            yield announced.split("//")[1].split()[0]
        finally:
            server.terminate()
