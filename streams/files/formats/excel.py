"""Read Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ....models.errors import UserError
from ..source import Source
from .grid import HEADER_WITHIN, Grid, Line, find_header
from .table import Recogniser, Row


class Workbook(Grid):
    """A table of the sheet that looks most like reviews, and of any others with its columns."""

    def __init__(self, source: Source, is_known: Recogniser) -> None:
        super().__init__(source)
        try:
            with source.open() as file:
                book = CalamineWorkbook.from_filelike(file)
            self._sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            }
        except CalamineError as error:
            raise UserError(
                f"{source.name} is not a workbook that can be read ({error}). "
                "Unpack it if it is an archive, or save it again without a password."
            ) from None
        headers = {
            name: find_header(list(islice(self._lines(name), HEADER_WITHIN)), is_known)
            for name, sheet in self._sheets.items()
            if sheet.height
        }
        self._headers = {}
        self._progress = 0.0
        if headers:
            best = headers[max(headers, key=lambda n: (headers[n].known, self._sheets[n].height))]
            self._headers = {
                name: each for name, each in headers.items() if each.names == best.names
            }
            self._adopt(best)
        if len(headers) > 1:
            left = ", ".join(name for name in headers if name not in self._headers) or "none"
            self.notes.append(f"Sheets read: {', '.join(self._headers)}. Left out: {left}.")

    def rows(self) -> Iterator[Row]:
        """Yield the rows of each sheet in turn, numbering them on from one sheet to the next."""
        before = 0
        total = sum(self._height(name) for name in self._headers)
        for name, header in self._headers.items():
            for row in self._rows_under(header, self._lines(name)):
                self._progress = (before + row.position) / total
                row.position += before
                yield row
            before += self._height(name)

    def progress(self) -> float:
        return self._progress

    def _height(self, name: str) -> int:
        last_row, _ = self._sheets[name].end or (0, 0)
        return last_row + 1

    def _lines(self, name: str) -> Iterator[Line]:
        for position, values in enumerate(self._sheets[name].iter_rows(), 1):
            yield position, list(map(_as_typed, values)), None


def _as_typed(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value)
    return value.isoformat() if isinstance(value, date) else str(value)
