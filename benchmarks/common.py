"""Helpers that the benchmarks share: reading the data, and timing commands and HTTP calls."""

import argparse
import gzip
import json
import mmap
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

COMMAND = str(Path(sys.executable).with_name("aspectstream"))
Row = dict[str, Any]
_SHOP_STREAMS = ("tablets", "household", "musical-instruments", "apparel", "hotels")


class Run(NamedTuple):
    """The output of a finished process, and the time and memory that it used."""

    output: bytes
    seconds: float
    cpu_seconds: float
    megabytes: float
    """This is the most memory that the process and its children held."""

    def rows(self) -> list[Row]:
        """Parse the output as JSON Lines."""
        return [json.loads(line) for line in self.output.splitlines()]


def arguments(description: str | None) -> argparse.ArgumentParser:
    """Make a parser that already has the --data option."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    return parser


def read_rows(path: Path) -> Iterator[Row]:
    """Yield the rows of a JSON Lines file, which may be gzipped."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def endless_shop(data: Path) -> Iterator[Row]:
    """Yield five streams as one category for ever, with new ids on each pass over them."""
    for lap in count():
        streams = [read_rows(data / "streams" / f"{name}.jsonl.gz") for name in _SHOP_STREAMS]
        for rows in zip(*streams, strict=False):
            for row in rows:
                ids = {name: f"{row[name]}-{lap}" for name in row if name.endswith("_id")}
                # Without this, an anonymous review's later laps would be its syndicated copies.
                text = {"text": f"{row['text']} {lap}"} if lap and row.get("text") else {}
                yield row | ids | text | {"category": "shop"}


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    """Write rows as JSON Lines, and return the path."""
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def aspectstream(*words: str | Path | int, cores: int | None = None) -> Run:
    """Run the installed command with these arguments, and measure it."""
    return measure([COMMAND, *map(str, words)], cores=cores)


def measure(command: Sequence[str], *, cores: int | None = None) -> Run:
    """Time a whole process, from its start to its end, on all cores or the first few."""
    pinned = ["taskset", "-c", f"0-{cores - 1}"] if cores else []
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as memory:
        # A child inherits its parent's peak memory, so GNU time stands between them.
        timed = ["/usr/bin/time", "-f", "%M", "-o", memory.name, *pinned, *command]
        before, started = os.times(), time.perf_counter()
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.PIPE}
        with subprocess.Popen(timed, **streams) as process, ThreadPoolExecutor(1) as watcher:
            together = watcher.submit(_most_kilobytes, process)
            errors = process.communicate()[1]
            seconds, after = time.perf_counter() - started, os.times()
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed: {errors.decode()}")
        output.seek(0)
        cpu_seconds = sum(after[2:4]) - sum(before[2:4])
        kilobytes = max(int(memory.read()), together.result())
        return Run(output.read(), seconds, cpu_seconds, kilobytes / 1024)


def server_cpu_seconds(pid: int) -> float:
    """Return the CPU time that a running server and its children, past and present, have used."""
    try:
        ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split(") ")[1].split()[11:15]))
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return ticks / os.sysconf("SC_CLK_TCK") + sum(map(server_cpu_seconds, map(int, children)))


def _most_kilobytes(process: subprocess.Popen[bytes]) -> int:
    """Return the peak memory of a process and its descendants. Shared pages count for each."""

    def resident(pid: int) -> int:
        try:
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        except OSError:
            return 0
        return pages * mmap.PAGESIZE // 1024 + sum(resident(int(each)) for each in children)

    most = 0
    while process.returncode is None:
        most = max(most, resident(process.pid))
        time.sleep(0.2)
    return most


class Client:
    """One HTTP connection to the server, which times each call."""

    def __init__(self, address: str) -> None:
        self._connection = HTTPConnection(address)

    def call(self, path: str, body: bytes | None = None, method: str = "") -> tuple[float, Any]:
        """Return a call's milliseconds and reply. A path with no leading slash is under /v1."""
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
    """Run `aspectstream serve` on a free port with retraining put off, and provide its address."""
    words = [COMMAND, "serve", "--state", str(state), *more, "--port", "0"]
    words += ["--retrain-after", "10000000"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            announced = next(line for line in server.stderr if "http://" in line)
            yield announced.split("//")[1].split()[0]
        finally:
            server.terminate()
