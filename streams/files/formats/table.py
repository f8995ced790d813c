"""The interface that every format offers: numbered rows of named values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from ..source import Source

KEPT_OF_A_LONG_ROW = 1000
Recogniser = Callable[[str], bool]
"""This tells whether the reader is looking for a name. Headers and records are found by it."""


class Row(msgspec.Struct, gc=False):
    """One row with its position, or with the `problem` that kept it from being parsed."""

    position: int
    fields: dict[str, Any]
    raw: Any = None
    """This holds what `Table.original` needs besides the fields."""
    problem: str | None = None


class Table(ABC):
    """The rows of a file or a DataFrame, before their columns are understood."""

    has_columns = True
    """This is False for JSON and XML, where each row has fields of its own."""
    rejects_ending = ".jsonl"
    rejects_header = b""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name
        self.notes = list(source.notes)

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Yield the rows, starting from the top at each call."""

    def progress(self) -> float:
        """Return how far the latest `rows()` has come, from 0 to 1."""
        return self.source.progress()

    def digest(self) -> bytes:
        """Return a hash of the whole content, by which a repeated import is recognised."""
        return self.source.digest()

    def original(self, row: Row) -> bytes:
        """Return a row as it goes into a file of rejects, without a line end."""
        return row.raw or msgspec.json.encode(row.fields, enc_hook=str)
