"""Find the header and read the rows of a grid of cells, for CSV files and workbooks."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low

from ..names import is_text
from ..writing import escape_formula, unescape_formula
from .table import Recogniser, Row, Table

HEADER_WITHIN = 50
Line = tuple[int, list[str], str | None]
"""A line is a row's number, its cells, and what kept it from being read properly, if anything."""
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|average:?|sum:?|mean:?", re.IGNORECASE)
_A_VALUE = re.compile(r"[-\d.,/: ]+|.{80,}|.*[.!]", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Header:
    """The row that names a grid's columns, which need not be its first."""

    position: int
    """If there is no header, this is the position of the line before the first row."""
    cells: list[str]
    known: int
    first_row: list[str] | None = None
    """This is set only if there is no header."""

    @property
    def names(self) -> list[str]:
        """Return a different name for each column."""
        names: dict[str, None] = {}
        for number, cell in enumerate(self.cells, 1):
            name = " ".join(cell.split()) or f"column {number}"
            names[f"{name} ({number})" if name in names else name] = None
        return list(names)


def find_header(lines: Sequence[Line], is_known: Recogniser) -> Header:
    """Find the row with most names that we know, or else the first about as full as the rest."""
    filled = {position: sum(bool(cell.strip()) for cell in cells) for position, cells, _ in lines}
    usual = median_low([count for count in filled.values() if count] or [1])

    def likelihood(line: Line) -> tuple[int, bool, bool]:
        position, cells, _ = line
        return sum(map(is_known, set(cells))), 2 * filled[position] > usual, len(cells) >= usual

    best = max(lines, key=likelihood, default=(0, [], None))
    position, cells, _ = best
    known = sum(map(is_known, set(cells)))
    if not known and any(_A_VALUE.fullmatch(cell) for cell in cells if cell.strip()):
        # A title above the rows is passed over, but a sentence there may be a review.
        sentences = (at for at, own, _ in lines if "".join(own).rstrip().endswith((".", "!", "?")))
        first = min(position, next(sentences, position))
        return Header(first - 1, [""] * len(cells), 0, cells)
    return Header(position, cells, known)


class Grid(Table):
    """A table whose rows are lists of cells under a header."""

    rejects_ending = ".csv"
    _delimiter = ","

    def _adopt(self, header: Header) -> None:
        self.rejects_header = BOM_UTF8 + self._line(header.names) + b"\r\n"
        if header.first_row and len(header.cells) > 1:
            start = f" The rows start on line {header.position + 1}." * bool(header.position)
            self.notes.append(f"There is no header, so the columns are numbered.{start}")
        if header.position > 1 and not header.first_row:
            self.notes.append(f"The header is on line {header.position}.")

    def original(self, row: Row) -> bytes:
        return self._line(row.raw)

    def _line(self, cells: list[str]) -> bytes:
        line = io.StringIO()
        csv.writer(line, delimiter=self._delimiter).writerow(map(escape_formula, cells))
        return line.getvalue().removesuffix("\r\n").encode(errors="surrogateescape")

    def _rows_under(self, header: Header, lines: Iterator[Line]) -> Iterator[Row]:
        names = header.names
        width = len(names)
        # Some programs leave out the empty cells that end a row, but a row must reach its text.
        texts = [at for at, name in enumerate(names) if is_text(name)] or [width - 1]
        least = max(texts[0], width // 2) + 1
        for position, cells, problem in lines:
            if position <= header.position or cells == header.cells:
                continue
            if not problem and not any(map(str.strip, cells)):
                continue
            cells = list(map(unescape_formula, cells))
            if len(cells) < least or any(map(str.strip, cells[width:])):
                problem = problem or f"the header has {width} cells, and the row has {len(cells)}"
            elif _TOTAL.fullmatch(cells[0]) and texts[0] and not cells[texts[0]].strip():
                problem = problem or "the row is a total, not a review"
            fields = {} if problem else dict(zip(names, cells, strict=False))
            yield Row(position, fields, cells, problem)
