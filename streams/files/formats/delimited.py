"""Read CSV and other delimited text. A stray quotation mark spoils only its own row."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ....processors.decoding.limits import MAX_RECORD_BYTES, TOO_LONG
from ..source import Source
from .grid import HEADER_WITHIN, Grid, Header, Line, find_header
from .table import KEPT_OF_A_LONG_ROW, Recogniser, Row

_ONE_COLUMN = "\x1f"
_MAX_LINES_IN_A_ROW = 5000
_UNDECODED = re.compile(r"[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class _Dialect:
    delimiter: str
    escape: str | None = None
    padded: bool = False

    @property
    def may_be_unquoted(self) -> bool:
        """Tell whether this dialect may have no quoting, as no review holds its delimiter."""
        return self.delimiter not in ",;"


_DIALECTS = [
    *(_Dialect(delimiter) for delimiter in ",;\t|"),
    *(_Dialect(delimiter, escape="\\") for delimiter in ",;"),
    _Dialect(_ONE_COLUMN),
]


class Delimited(Grid):
    """A table of delimited text, read in whichever dialect fits its first rows best."""

    def __init__(self, source: Source, is_known: Recogniser) -> None:
        super().__init__(source)
        csv.field_size_limit(max(MAX_RECORD_BYTES, csv.field_size_limit()))
        trials = [(dialect, *self._try(dialect, is_known)) for dialect in _DIALECTS]
        dialect, header, _ = max(trials, key=lambda trial: (trial[1].known, trial[2]))
        later_cells = (header.first_row or header.cells)[1:]
        if later_cells and all(cell.startswith(" ") for cell in later_cells):
            dialect = _Dialect(dialect.delimiter, dialect.escape, padded=True)
        self._dialect, self._header = dialect, header
        self._delimiter = "," if dialect.delimiter == _ONE_COLUMN else dialect.delimiter
        self._adopt(header)

    def rows(self) -> Iterator[Row]:
        return self._rows_under(self._header, self._lines(self._dialect))

    def _try(self, dialect: _Dialect, is_known: Recogniser) -> tuple[Header, float]:
        """Return the header in this dialect, and the share of rows that match it."""
        lines = list(islice(self._lines(dialect), 200))
        header = find_header(lines[:HEADER_WITHIN], is_known)
        if len(header.cells) < 2:
            return header, 0.8 * (dialect.delimiter == _ONE_COLUMN)
        fits = [
            not problem and len(cells) == len(header.cells)
            for position, cells, problem in lines
            if position >= header.position + bool(header.first_row) and cells
        ]
        return header, sum(fits) / len(fits)

    def _lines(self, dialect: _Dialect) -> Iterator[Line]:
        with (
            self.source.open() as file,
            io.TextIOWrapper(file, "utf-8", "surrogateescape", newline="") as text,
        ):
            yield from _parsed(_Lines(text), dialect)


class _TooLongError(Exception):
    pass


class _Lines:
    """The lines for the CSV parser, which can take back those that a stray quote swallowed."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text = text
        self._returned: deque[str] = deque()
        self._size = 0
        self.taken: list[str] = []
        self.position = 1
        """This is the number of the first line taken."""

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else self._read()
        self.taken.append(line)
        self._size += len(line)
        if self._size > MAX_RECORD_BYTES or len(self.taken) > _MAX_LINES_IN_A_ROW:
            raise _TooLongError
        return line

    def keep_first(self) -> str:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
        return self.taken[0].rstrip("\r\n")

    def next_row(self) -> None:
        self.position += len(self.taken)
        self.taken, self._size = [], 0

    def _read(self) -> str:
        line = rest = self._text.readline(MAX_RECORD_BYTES + 1)
        if line in ("", "\x1a"):
            raise StopIteration
        while len(rest) > MAX_RECORD_BYTES and not rest.endswith("\n"):
            rest = self._text.readline(MAX_RECORD_BYTES + 1)
        return line if len(line) > MAX_RECORD_BYTES else line.removeprefix("\ufeff")


def _parsed(lines: _Lines, dialect: _Dialect) -> Iterator[Line]:
    delimiter = dialect.delimiter
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        escapechar=dialect.escape,
        skipinitialspace=dialect.padded,
        strict=True,
    )
    while True:
        problem = None
        try:
            cells = next(reader)
            if dialect.may_be_unquoted and _are_whole_rows(lines.taken, delimiter):
                cells = lines.keep_first().split(delimiter)
        except StopIteration:
            return
        except (csv.Error, _TooLongError):
            line = lines.keep_first()
            if len(line) > MAX_RECORD_BYTES:
                line, problem = line[:KEPT_OF_A_LONG_ROW], TOO_LONG
            elif not dialect.may_be_unquoted:
                problem = 'a quotation mark is not closed, or is not doubled ("") inside a cell'
            cells = line.split(delimiter)
        if any(not line.isascii() and _UNDECODED.search(line) for line in lines.taken):
            problem = "the row is not in the file's encoding; name another, or save as UTF-8"
        yield lines.position, cells, problem
        lines.next_row()


def _are_whole_rows(lines: list[str], delimiter: str) -> bool:
    """Tell whether lines that were read as one row only ran together because of a stray quote."""
    if len(lines) < 2 or delimiter not in lines[0]:
        return False
    return len({line.count(delimiter) for line in lines}) == 1
