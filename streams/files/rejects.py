"""Save bad rows in a file that can be mended and imported, and expire or erase them later.

A second file beside it lists the reason for each row.
"""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Self

from msgspec import Struct

from ...models.quoting import printable
from ...processors.decoding.limits import MAX_RECORD_BYTES
from ...processors.decoding.pseudonyms import EMAIL, pseudonym
from ...processors.decoding.values import replace_unstorable
from ...processors.events import Rejected
from .authors import authors_of, authors_of_row, delimiter_of
from .questions import as_flags
from .reading import ReviewFile
from .writing import atomic_write

REASONS = ".reasons.txt"
USER_COLUMN = ".user-column.txt"
"""This file holds the NAME of --column user_id=NAME, which erasure needs to find a user's rows."""
_OUR_REASONS = re.compile(rf"[\w-]*-[0-9a-f]{{8}}{re.escape(REASONS)}")
_START_SHOWN = 200


class RejectedRow(Struct):
    """A row that could not be used, as it is shown to a person."""

    line: int
    reason: str
    start: str
    """These are the row's first characters."""

    @classmethod
    def of(cls, line: int, reason: str, row: bytes) -> Self:
        """Prepare a rejected row for display, shortening it and making it printable."""
        text = printable(row.decode(errors="replace")).strip()
        return cls(
            line,
            replace_unstorable(reason).strip(),
            text[:_START_SHOWN] + "…" * bool(text[_START_SHOWN:]),
        )


class RejectsFile(ExitStack):
    """A writer of one input's bad rows and their reasons, whose files appear when it closes.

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
        """Write a bad row and its reason, creating the files for the first one."""
        self.count += 1
        if self.count == 1 and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            rows = self.enter_context(atomic_write(self.path))
            rows.write(self._source.table.rejects_header)
            self._files = rows, self.enter_context(atomic_write(self.path.with_suffix(REASONS)))
            if column := self._source.named_user_column:
                named = self.enter_context(atomic_write(self.path.with_suffix(USER_COLUMN)))
                named.write(replace_unstorable(column).encode())
        if self._files:
            rows, reasons = self._files
            rows.write(rejected.original + (b"\r\n" if self.path.suffix == ".csv" else b"\n"))
            reason = printable(replace_unstorable(rejected.reason))
            reasons.write(f"line {rejected.position}: {reason}\n".encode())

    @property
    def advice(self) -> str:
        """Return the sentence that tells the user how to import the rows once they are mended."""
        flags = as_flags(self._source.settled_options)
        return f"Mend the rows in {self.path}, and send that file{f' with {flags}' * bool(flags)}."


def read_rejects(path: Path) -> Iterator[RejectedRow]:
    """Yield each row in a file of rejects, with the reason that is listed for it."""
    rows = islice(written_rows(path), path.suffix == ".csv", None)
    with path.with_suffix(REASONS).open(encoding="utf-8", newline="\n") as reasons:
        # Someone may have begun to mend the file where it lies, and taken rows out of it.
        for row, listed in zip(rows, reasons, strict=False):
            line, _, reason = listed.removeprefix("line ").partition(": ")
            yield RejectedRow.of(int(line), reason, row)


def written_rows(path: Path) -> Iterator[bytes]:
    """Yield each row's bytes, the header included. A row of CSV may span several lines."""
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


def erase_user(folder: Path, user_id: str) -> int:
    """Remove a user's rows from every file of rejects in the folder, and return their number."""
    wanted = pseudonym(user_id) if EMAIL.search(user_id) else user_id
    files = sorted([*folder.glob("*.csv"), *folder.glob("*.jsonl")])
    return sum(erase_rows(path, lambda authors: authors & {wanted}) for path in files)


def erase_rows(path: Path, erased_among: Callable[[set[str]], set[str]]) -> int:
    """Remove the rows of erased users from one file of rejects, and return their number."""
    authors = list(_authors(path))
    erased = erased_among(set().union(*authors))
    if theirs := {at for at, own in enumerate(authors) if own & erased}:
        header = path.suffix == ".csv"
        _rewrite(path, written_rows(path), without={at + header for at in theirs})
        if (reasons := path.with_suffix(REASONS)).exists():
            _rewrite(reasons, reasons.read_bytes().splitlines(keepends=True), without=theirs)
    return len(theirs)


def _authors(path: Path) -> Iterator[set[str]]:
    named = path.with_suffix(USER_COLUMN)
    column = named.read_text("utf-8") if named.exists() else None
    rows = written_rows(path)
    if path.suffix != ".csv":
        return (authors_of(row, user_column=column) for row in rows)
    header = next(rows, b"")
    return (authors_of_row(row, header, user_column=column) for row in rows)


def _rewrite(path: Path, rows: Iterable[bytes], *, without: set[int]) -> None:
    """Rewrite a file without some rows.

    It keeps its age, so the rest expire when they would have.
    """
    old = path.stat()
    with atomic_write(path) as file:
        file.writelines(row for at, row in enumerate(rows) if at not in without)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
