"""Taking an erased user's rows out of the files of rejects."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from ...processors.decoding import BadRecord, parse_object
from ...processors.decoding.limits import MAX_RECORD_BYTES
from ...processors.people.pseudonyms import pseudonym
from .columns import flattened
from .names import field_of
from .rejects import REASONS
from .writing import replacing


def erase_user(folder: Path, user_id: str) -> int:
    """Remove a user's rows from every file of rejects in the folder, and say how many went."""
    csv.field_size_limit(max(MAX_RECORD_BYTES, csv.field_size_limit()))
    erased = 0
    for path in sorted([*folder.glob("*.csv"), *folder.glob("*.jsonl")]):
        theirs = {at for at, (_, fields) in enumerate(_rows(path)) if _names(user_id, fields)}
        if theirs:
            erased += len(theirs)
            _rewrite(path, (raw for raw, _ in _rows(path)), without=theirs)
            if (reasons := path.with_suffix(REASONS)).exists():
                header = path.suffix == ".csv"
                lines = reasons.read_bytes().splitlines(keepends=True)
                _rewrite(reasons, lines, without={at - header for at in theirs})
    return erased


def _rewrite(path: Path, rows: Iterable[bytes], *, without: set[int]) -> None:
    with replacing(path) as file:
        file.writelines(row for at, row in enumerate(rows) if at not in without)


def _rows(path: Path) -> Iterator[tuple[bytes, dict[str, Any] | str]]:
    """Each row as it is written, with its fields or, if they cannot be told apart, its text."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8", errors="surrogateescape", newline="") as text:
            yield from _csv_rows(text)
        return
    with path.open("rb") as file:
        for line in file:
            try:
                yield line, flattened(parse_object(line))
            except BadRecord:
                yield line, line.decode(errors="replace")


def _csv_rows(text: IO[str]) -> Iterator[tuple[bytes, dict[str, Any] | str]]:
    first = text.readline()
    yield first.encode(errors="surrogateescape"), {}
    delimiter = max(",;\t|", key=first.count)
    names = next(csv.reader([first.removeprefix("\ufeff")], delimiter=delimiter), [])
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in text:
            taken.append(line)
            yield line

    for cells in csv.reader(lines(), delimiter=delimiter):
        raw = "".join(taken)
        taken.clear()
        fields = dict(zip(names, cells, strict=True)) if len(cells) == len(names) else raw
        yield raw.encode(errors="surrogateescape"), fields


def _names(user_id: str, fields: dict[str, Any] | str) -> bool:
    """Whether the row is the user's. A broken row is, if the id stands anywhere in it."""
    if isinstance(fields, str):
        if re.search(rf"(?<![\w-]){re.escape(user_id)}(?![\w-])", fields):
            return True
        values: Iterable[object] = re.split(r'[",;|\t\r\n]', fields)
    else:
        values = (value for name, value in fields.items() if field_of(name) in (None, "user_id"))
    written = (str(value).strip(' "') for value in values if isinstance(value, str | int))
    return any(user_id in (value, pseudonym(value)) for value in written)
