"""Taking an erased user's rows out of the files of rejects."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...processors.decoding.pseudonyms import EMAIL, pseudonym
from .authors import authors_of, authors_of_row
from .rejects import REASONS, USER_COLUMN, written_rows
from .writing import replacing


def erase_user(folder: Path, user_id: str) -> int:
    """Remove a user's rows from every file of rejects in the folder, and say how many went."""
    wanted = pseudonym(user_id) if EMAIL.search(user_id) else user_id
    files = sorted([*folder.glob("*.csv"), *folder.glob("*.jsonl")])
    return sum(erase_rows(path, lambda authors: authors & {wanted}) for path in files)


def erase_rows(path: Path, erased_among: Callable[[set[str]], set[str]]) -> int:
    """Remove from one file of rejects the rows of its erased authors, and say how many went."""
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
    """The file keeps its age, so that the other rows expire when they would have."""
    old = path.stat()
    with replacing(path) as file:
        file.writelines(row for at, row in enumerate(rows) if at not in without)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
