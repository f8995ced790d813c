"""What every format comes down to: numbered rows of named values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from ..source import Source

KEPT_OF_A_LONG_ROW = 1000
Recogniser = Callable[[str], bool]
"""Whether a name is one that the reader is looking for. It is how headers and records are found."""


class Row(msgspec.Struct, gc=False):
    position: int
    fields: dict[str, Any]
    raw: Any = None
    """What `Table.original` needs, besides the fields."""
    problem: str | None = None


class Table(ABC):
    has_columns = True
    """False for JSON, where each row has fields of its own."""
    rejects_ending = ".jsonl"
    rejects_header = b""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name
        self.notes = list(source.notes)

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Start again from the top."""

    def progress(self) -> float:
        return self.source.progress()

    def digest(self) -> bytes:
        """A hash of the whole content, by which a repeated import is recognised."""
        return self.source.digest()

    def original(self, row: Row) -> bytes:
        """The row as it goes into a file of rejects, without a line end."""
        return row.raw or msgspec.json.encode(row.fields, enc_hook=str)
