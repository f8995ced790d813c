"""Taking an erased user's rows out of the files of rejects."""

import csv
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...processors.decoding.limits import MAX_RECORD_BYTES
from ...processors.decoding.pseudonyms import EMAIL, pseudonym
from .authors import authors_of, authors_of_row, delimiter_of
from .rejects import REASONS, USER_COLUMN
from .writing import replacing


def erase_user(folder: Path, user_id: str) -> int:
    """Remove a user's rows from every file of rejects in the folder, and say how many went."""
    csv.field_size_limit(max(MAX_RECORD_BYTES, csv.field_size_limit()))
    wanted = pseudonym(user_id) if EMAIL.search(user_id) else user_id
    erased = 0
    for path in sorted([*folder.glob("*.csv"), *folder.glob("*.jsonl")]):
        if theirs := {at for at, authors in enumerate(_authors(path)) if wanted in authors}:
            erased += len(theirs)
            header = path.suffix == ".csv"
            _rewrite(path, _rows(path), without={at + header for at in theirs})
            if (reasons := path.with_suffix(REASONS)).exists():
                _rewrite(reasons, reasons.read_bytes().splitlines(keepends=True), without=theirs)
    return erased


def _authors(path: Path) -> Iterator[set[str]]:
    named = path.with_suffix(USER_COLUMN)
    column = named.read_text("utf-8") if named.exists() else None
    rows = _rows(path)
    if path.suffix != ".csv":
        return (authors_of(row, user_column=column) for row in rows)
    header = next(rows, b"")
    return (authors_of_row(row, header, user_column=column) for row in rows)


def _rewrite(path: Path, rows: Iterable[bytes], *, without: set[int]) -> None:
    """The file keeps its age, so that the other rows expire when they would have."""
    old = path.stat()
    with replacing(path) as file:
        file.writelines(row for at, row in enumerate(rows) if at not in without)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))


def _rows(path: Path) -> Iterator[bytes]:
    """Each row as it is written, the header included. One of CSV may span several lines."""
    if path.suffix != ".csv":
        with path.open("rb") as file:
            yield from file
        return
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
