"""What the benchmarks share: the data folder, and timing the installed command."""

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
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

COMMAND = str(Path(sys.executable).with_name("aspectstream"))
Row = dict[str, Any]
_SHOP_STREAMS = ("tablets", "household", "musical-instruments", "apparel", "hotels")


class Run(NamedTuple):
    output: bytes
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The most memory that the process and its children held."""

    def rows(self) -> list[Row]:
        return [json.loads(line) for line in self.output.splitlines()]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    return parser


def read_rows(path: Path) -> Iterator[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def endless_shop(data: Path) -> Iterator[Row]:
    """Five streams in turn as one category, and then again with new reviews, products and users."""
    for lap in count():
        streams = [read_rows(data / "streams" / f"{name}.jsonl.gz") for name in _SHOP_STREAMS]
        for rows in zip(*streams, strict=False):
            for row in rows:
                ids = {name: f"{row[name]}-{lap}" for name in row if name.endswith("_id")}
                # Without this, an anonymous review's later laps would be its syndicated copies.
                text = {"text": f"{row['text']} {lap}"} if lap and row.get("text") else {}
                yield row | ids | text | {"category": "shop"}


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def aspectstream(*words: str | Path | int, cores: int | None = None) -> Run:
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
    """What a running server has used, with its children, past and present."""
    try:
        ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split(") ")[1].split()[11:15]))
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return ticks / os.sysconf("SC_CLK_TCK") + sum(map(server_cpu_seconds, map(int, children)))


def _most_kilobytes(process: subprocess.Popen[bytes]) -> int:
    """Of a process and its descendants together. Pages that they share count for each."""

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
