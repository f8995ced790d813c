"""Read a pandas, polars or Arrow DataFrame as a table, just as a file is read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec

from ...models.errors import UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.limits import MAX_NESTING
from ...processors.decoding.review import BlankRecord
from ...processors.events import Review
from .formats.table import Row, Table
from .identity import Occurrences
from .inference import given_layout, infer_schema
from .names import ranks
from .options import ReadOptions

_ROWS_AT_ONCE = 5000
_IDS, _EXACT_FLOATS = {"review_id", "product_id", "user_id"}, 2.0**53


class DataFrame(Protocol):
    """A pandas or polars DataFrame, or an Arrow table. None of those libraries is imported."""

    @property
    def columns(self) -> Any: ...


class FrameTable(Table):
    """A table of rows that are in memory. `records` is called for each pass over them."""

    name = "DataFrame"

    def __init__(self, records: Callable[[], Iterable[Mapping[Any, Any]]], size: int = 1) -> None:
        self.notes = []
        self._records, self._size, self._position = records, max(size, 1), 0

    @classmethod
    def of(cls, frame: Any) -> Self:
        """Read a DataFrame. A pandas index that has a name counts as a column."""
        if not hasattr(type(frame), "iloc"):
            return cls(lambda: _arrow_records(frame), len(frame))
        if repeated := list(frame.columns[frame.columns.duplicated()]):
            raise UserError(f"The DataFrame has two columns named {repeated[0]!r}. Rename one.")
        named = [name for name in frame.index.names if name and name not in frame.columns]
        flat = frame.reset_index(named) if named else frame
        for name, column in flat.select_dtypes("floating").items():
            if ranks(str(name)).keys() & _IDS and (column.abs() >= _EXACT_FLOATS).any():
                raise UserError(
                    f"The ids in {name!r} have lost digits, because pandas holds them as floats. "
                    f"Read the data again with dtype={{{name!r}: str}}."
                )
        return cls(lambda: _pandas_records(flat), len(flat))

    def rows(self) -> Iterator[Row]:
        for position, record in enumerate(self._records(), 1):
            self._position = position
            yield Row(position, plain_value(record))

    def progress(self) -> float:
        return min(self._position / self._size, 1)

    def digest(self) -> bytes:
        hashed = sha256()
        for row in self.rows():
            hashed.update(self.original(row))
        return hashed.digest()

    def original(self, row: Row) -> bytes:
        try:
            return msgspec.json.encode(row.fields, enc_hook=str)
        except (UnicodeError, RecursionError):  # A lone surrogate, or a value that holds itself.
            return msgspec.json.encode({name: ascii(at) for name, at in row.fields.items()})


def is_frame(value: object) -> bool:
    """Tell whether a value is a pandas or polars DataFrame, an Arrow table or the like."""
    kind = type(value)
    return hasattr(kind, "columns") and (
        hasattr(kind, "iloc") or hasattr(kind, "__arrow_c_stream__")
    )


def file_or_table(given: object) -> Path | Table:
    """Convert a file's path or a DataFrame to what an import takes, and refuse anything else."""
    if isinstance(given, str | PathLike):
        if (path := Path(given)).is_dir() or not path.exists():
            raise UserError(f"There is no file {path}. A state folder is named with state=FOLDER.")
        return path
    if not is_frame(given):
        raise UserError(
            f"A {type(given).__name__} cannot be read. Give the path of a file, or a pandas or "
            "polars DataFrame."
        )
    return FrameTable.of(given)


def read_table(table: Table, options: ReadOptions) -> Iterator[Review]:
    """Yield exactly one review for each row, even a blank row, or raise a `UserError`.

    A row with no id gets its number, counting from 1.

    >>> table = FrameTable(lambda: [{"Stars": 4, "Comment": "Boils fast."}])
    >>> [(each.review_id, each.rating, each.text) for each in read_table(table, ReadOptions())]
    [('1', 4.0, 'Boils fast.')]
    """
    layout, _ = infer_schema(table, given_layout(options, options.source), options)
    with closing(Occurrences()) as seen:
        for row in table.rows():
            try:
                yield layout.review(row.fields, seen, str(row.position))
            except BlankRecord as blank:
                blank.review.review_id = blank.review.review_id or str(row.position)
                yield layout.finish(blank.review, layout.renamed(row.fields))
            except BadRecord as error:
                raise UserError(f"Row {row.position}: {error}. Mend it, or leave it out.") from None


def plain_value(value: Any, depth: int = 0) -> Any:
    """Convert a value to Python's own types, with None for NaN, NaT and pandas' NA."""
    if value is None or type(value) in (str, int):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime(warn=False)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if depth > MAX_NESTING:  # Too deep to be a review, as decoding will report.
        return value
    if isinstance(value, Mapping):
        return {str(name): plain_value(inner, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain_value(inner, depth + 1) for inner in value]
    return None if isinstance(value, float) and value != value else value


def _pandas_records(frame: Any) -> Iterator[dict[Any, Any]]:
    # Arrow is not used, since it refuses a column of mixed types, such as the ratings 4 and "five".
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        yield from frame.iloc[first : first + _ROWS_AT_ONCE].to_dict("records")


def _arrow_records(frame: Any) -> Iterator[dict[str, Any]]:
    import pyarrow as pa

    from .formats.parquet import in_microseconds

    for batch in pa.RecordBatchReader.from_stream(frame):
        for first in range(0, len(batch), _ROWS_AT_ONCE):
            yield from in_microseconds(batch.slice(first, _ROWS_AT_ONCE)).to_pylist()
