"""Keeping bad rows in a file that can be mended and read again, beside a list of their faults."""

import csv
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Self

from msgspec import Struct

from ...models.quoting import printable
from ...processors.decoding.limits import MAX_RECORD_BYTES
from ...processors.decoding.values import mend
from ...processors.events import Rejected
from .authors import delimiter_of
from .questions import as_flags
from .reading import ReviewFile
from .writing import replacing

REASONS = ".reasons.txt"
USER_COLUMN = ".user-column.txt"
"""Holds the NAME of --column user_id=NAME, without which erasure could not find a user's rows."""
_OUR_REASONS = re.compile(rf"[\w-]*-[0-9a-f]{{8}}{re.escape(REASONS)}")
_START_SHOWN = 200


class RejectedRow(Struct):
    """A row that could not be used, as it is shown to a person."""

    line: int
    reason: str
    start: str
    """The row's first characters."""

    @classmethod
    def of(cls, line: int, reason: str, row: bytes) -> Self:
        text = printable(row.decode(errors="replace")).strip()
        return cls(
            line, mend(reason).strip(), text[:_START_SHOWN] + "…" * bool(text[_START_SHOWN:])
        )


class RejectsFile(ExitStack):
    """The files appear when it closes, if any row was added.

    A file that is there already stays as it is: it has the same rows, and may be half mended.
    """

    def __init__(self, folder: Path, source: ReviewFile) -> None:
        super().__init__()
        stem = re.sub(r"[^\w-]+", "-", source.name.partition(".")[0])[:40]
        self.path = folder / f"{stem}-{source.fingerprint[:8]}{source.table.rejects_ending}"
        self.count = 0
        self._source = source
        self._files: tuple[IO[bytes], IO[bytes]] | None = None

    def __enter__(self) -> "RejectsFile":
        return self

    def add(self, rejected: Rejected) -> None:
        self.count += 1
        if self.count == 1 and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            rows = self.enter_context(replacing(self.path))
            rows.write(self._source.table.rejects_header)
            self._files = rows, self.enter_context(replacing(self.path.with_suffix(REASONS)))
            if column := self._source.named_user_column:
                named = self.enter_context(replacing(self.path.with_suffix(USER_COLUMN)))
                named.write(mend(column).encode())
        if self._files:
            rows, reasons = self._files
            rows.write(rejected.original + (b"\r\n" if self.path.suffix == ".csv" else b"\n"))
            reason = printable(mend(rejected.reason))
            reasons.write(f"line {rejected.position}: {reason}\n".encode())

    @property
    def advice(self) -> str:
        flags = as_flags(self._source.settled_options)
        return f"Mend the rows in {self.path}, and send that file{f' with {flags}' * bool(flags)}."


def read_rejects(path: Path) -> Iterator[RejectedRow]:
    """Each row in a file of rejects, with the reason that is listed for it."""
    rows = islice(written_rows(path), path.suffix == ".csv", None)
    with path.with_suffix(REASONS).open(encoding="utf-8", newline="\n") as reasons:
        # Someone may have begun to mend the file where it lies, and taken rows out of it.
        for row, listed in zip(rows, reasons, strict=False):
            line, _, reason = listed.removeprefix("line ").partition(": ")
            yield RejectedRow.of(int(line), reason, row)


def written_rows(path: Path) -> Iterator[bytes]:
    """Each row as it is written, the header included. One of CSV may span several lines."""
    if path.suffix != ".csv":
        with path.open("rb") as file:
            yield from file
        return
    csv.field_size_limit(max(MAX_RECORD_BYTES, csv.field_size_limit()))
    taken: list[str] = []
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as text:
        first = text.readline()
        yield first.encode(errors="surrogateescape")

        def lines() -> Iterator[str]:
            for line in text:
                taken.append(line)
                yield line

        for _ in csv.reader(lines(), delimiter=delimiter_of(first)):
            yield "".join(taken).encode(errors="surrogateescape")
            taken.clear()


def expire_rejects(folder: Path, before: float) -> int:
    """Delete the files of rejects last changed before a time in epoch seconds, and count them.

    A file is known to be ours by its name and by the list of reasons beside it, which goes too.
    """
    expired = 0
    for reasons in sorted(folder.glob(f"*{REASONS}")):
        if not _OUR_REASONS.fullmatch(reasons.name):
            continue
        stem = reasons.name.removesuffix(REASONS)
        rows = [path for end in (".csv", ".jsonl") if (path := folder / (stem + end)).exists()]
        with suppress(FileNotFoundError):  # Another process may be expiring them too.
            if all(path.stat().st_mtime < before for path in rows or [reasons]):
                for path in (*rows, folder / (stem + USER_COLUMN), reasons):
                    path.unlink(missing_ok=True)
                expired += len(rows)
    return expired
