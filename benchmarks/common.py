"""What the benchmarks share: the data folder, and timing the installed command."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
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
    """The most memory that the process held."""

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
                yield row | ids | {"category": "shop"}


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
        done = subprocess.run(
            timed, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        seconds, after = time.perf_counter() - started, os.times()
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed: {done.stderr.decode()}")
        output.seek(0)
        cpu_seconds = sum(after[2:4]) - sum(before[2:4])
        return Run(output.read(), seconds, cpu_seconds, int(memory.read()) / 1024)
