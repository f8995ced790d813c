"""Turn a report into a file that can be sent on: one HTML page, or an Excel workbook."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ...models.errors import UserError
from ...processors.filters import Filter
from ..settings import Settings

if TYPE_CHECKING:
    from ...processors.queries.report import Report

Format = Literal["html", "xlsx"]
MEDIA_TYPES: dict[Format, str] = {
    "html": "text/html",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_ENDINGS: dict[str, Format] = {".html": "html", ".htm": "html", ".xlsx": "xlsx"}


def rendered(report: "Report", format_: Format) -> bytes:
    """Render a report as the bytes of an HTML page or an Excel workbook."""
    if format_ == "xlsx":
        from .workbook import workbook

        return workbook(report)
    from .page import page

    return page(report).encode()


def write_report(path: Path, settings: Settings, wanted: Filter, encoder: str) -> None:
    """Write the report on the reviews that a filter keeps. The path's ending chooses the format."""
    from ...processors.queries.report import report
    from ..files.writing import atomic_write
    from ..runtime.state import selected_with_encoder

    if not (format_ := _ENDINGS.get(path.suffix.lower())):
        raise UserError(f"Cannot tell which format {path} is: end it in .html or .xlsx.")
    with (
        selected_with_encoder(settings, wanted, encoder) as (selection, encoding),
        atomic_write(path) as file,
    ):
        file.write(rendered(report(selection, wanted, encoding), format_))
