"""Reviews from a DataFrame or a list of dicts, whose columns are recognised as a file's are."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from ...models.errors import UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.limits import MAX_NESTING
from ...processors.events import Review
from .formats.table import Row, Table
from .identity import Occurrences
from .inference import given_layout, infer_schema
from .options import ReadOptions


def is_frame(value: object) -> bool:
    """Whether it is a pandas or polars DataFrame, an Arrow table or the like."""
    kind = type(value)
    return hasattr(kind, "columns") and (
        hasattr(kind, "iloc") or hasattr(kind, "__arrow_c_stream__")
    )


def rows_of(frame: Any) -> list[dict[str, Any]]:
    """A frame's rows. A pandas index that has a name counts as a column."""
    if hasattr(type(frame), "iloc"):
        # Arrow refuses a pandas column of mixed types, such as the ratings 4 and "five".
        named = [name for name in frame.index.names if name and name not in frame.columns]
        return list((frame.reset_index(named) if named else frame).to_dict("records"))

    import pyarrow as pa

    from .formats.parquet import in_microseconds

    batches = pa.RecordBatchReader.from_stream(frame)
    return [row for batch in batches for row in in_microseconds(batch).to_pylist()]


def read_records(records: Iterable[Mapping[Any, Any]], options: ReadOptions) -> Iterator[Review]:
    """One review for each record, or a `UserError`. One with no id gets its number, from 1.

    >>> [review] = read_records([{"Stars": 4, "Comment": "Boils fast."}], ReadOptions())
    >>> review.review_id, review.rating, review.text
    ('1', 4.0, 'Boils fast.')
    """
    table = _Records(records)
    layout, _ = infer_schema(table, given_layout(options, options.source), options)
    with closing(Occurrences()) as seen:
        for row in table.rows():
            try:
                yield layout.review(row.fields, seen, str(row.position))
            except BadRecord as error:
                raise UserError(f"Row {row.position}: {error}. Mend it, or leave it out.") from None


class _Records(Table):
    def __init__(self, records: Iterable[Mapping[Any, Any]]) -> None:
        self._rows = [Row(number, _plain(fields)) for number, fields in enumerate(records, 1)]

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)


def _plain(value: Any, depth: int = 0) -> Any:
    """The value in Python's own types, with None for pandas' marks of a missing one."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime(warn=False)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if depth > MAX_NESTING:  # Too deep to be a review, as decoding will report.
        return value
    if isinstance(value, Mapping):
        return {str(name): _plain(inner, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, depth + 1) for inner in value]
    return None if isinstance(value, float) and value != value else value
