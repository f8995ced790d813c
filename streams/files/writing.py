"""Write rows of results as JSON Lines, CSV or Parquet, a few at a time."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO, Any, cast

import msgspec
from msgspec import Struct, inspect

from ...models.errors import UserError
from ...models.iterables import in_lists

_ROW_GROUP, _LINES_AT_ONCE = 5000, 100
_encode = msgspec.json.Encoder().encode
_encode_lines = msgspec.json.Encoder().encode_lines
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")


def write_rows(rows: Iterable[Struct], row_type: type[Struct], path: Path | None) -> None:
    """Write rows in the format that the path's ending names, or as JSON Lines to stdout."""
    if path is None:
        _json_lines(rows, row_type, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    name = path.name.lower()
    write = _WRITERS.get(Path(name.removesuffix(".gz")).suffix)
    if not write:
        raise UserError(f"Cannot tell which format {path} is: end it in .csv, .parquet or .jsonl.")
    with atomic_write(path) as file:
        if name.endswith(".gz"):
            with gzip.GzipFile(path.name, "wb", fileobj=file) as packed:
                write(rows, row_type, cast(IO[bytes], packed))
        else:
            write(rows, row_type, file)


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all. A pipe or a device is simply written to."""
    direct = path.exists() and not path.is_file()
    target = path.resolve()
    draft = path if direct else target.with_name(f".{token_hex(6)}.part")
    try:
        with draft.open("wb") as file:
            yield file
        if not direct:
            draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        if not direct:
            draft.unlink(missing_ok=True)


def _json_lines(rows: Iterable[Struct], row_type: type[Struct], file: IO[bytes]) -> None:
    for some in in_lists(rows, _LINES_AT_ONCE):
        file.write(_encode_lines(some))


def _csv(rows: Iterable[Struct], row_type: type[Struct], file: IO[bytes]) -> None:
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(row_type.__struct_encode_fields__)
    writer.writerows(map(_cell, msgspec.structs.astuple(row)) for row in rows)
    text.detach()


def _cell(value: object) -> str:
    if value is None:
        return ""
    plain = value if isinstance(value, str) else msgspec.to_builtins(value)
    return escape_formula(plain) if isinstance(plain, str) else _encode(plain).decode()


def _parquet(rows: Iterable[Struct], row_type: type[Struct], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    schema, batches = _arrow_batches(rows, row_type)
    with ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def arrow_table(rows: Iterable[Struct], row_type: type[Struct]) -> Any:
    """Convert rows to an Arrow table, whose columns are typed as the fields are."""
    import pyarrow as pa

    schema, batches = _arrow_batches(rows, row_type)
    return pa.Table.from_batches(batches, schema)


def _arrow_batches(rows: Iterable[Struct], row_type: type[Struct]) -> tuple[Any, Iterator[Any]]:
    """Return the rows' Arrow schema, and their record batches one at a time."""
    import pyarrow as pa

    fields = cast(inspect.StructType, inspect.type_info(row_type)).fields
    kinds = {field.encode_name: _column(field.type) for field in fields}
    schema = pa.schema({name: arrow for name, (arrow, _) in kinds.items()})

    def batch(some: list[Struct]) -> Any:
        columns = zip(*map(msgspec.structs.astuple, some), strict=True)
        arrays = [
            pa.array(values if convert is _unchanged else list(map(convert, values)), arrow)
            for values, (arrow, convert) in zip(columns, kinds.values(), strict=True)
        ]
        return pa.record_batch(arrays, schema=schema)

    return schema, map(batch, in_lists(rows, _ROW_GROUP))


def _unchanged(value: object) -> object:
    return value


def _column(kind: inspect.Type) -> tuple[Any, Callable[[Any], object]]:
    """Return the Arrow type for a field, and its values' converter. Free-form ones become JSON."""
    import pyarrow as pa

    plain = {
        inspect.StrType: pa.string(),
        inspect.IntType: pa.int64(),
        inspect.FloatType: pa.float64(),
        inspect.BoolType: pa.bool_(),
        inspect.DateType: pa.date32(),
        inspect.DateTimeType: pa.timestamp("us", "UTC"),
    }
    match kind:
        case _ if type(kind) in plain:
            return plain[type(kind)], _unchanged
        case inspect.LiteralType(values=values):
            return pa.scalar(values[0]).type, _unchanged
        case inspect.EnumType():
            return pa.string(), lambda member: str(member.value)
        case inspect.UnionType(types=types):
            options = [_column(each) for each in types if not isinstance(each, inspect.NoneType)]
            if len({arrow for arrow, _ in options}) == 1:
                arrow, convert = options[0]
                if convert is _unchanged:
                    return arrow, convert
                return arrow, lambda value: None if value is None else convert(value)
        case inspect.ListType(item_type=item) | inspect.VarTupleType(item_type=item):
            arrow, convert = _column(item)
            return pa.list_(arrow), lambda items: list(map(convert, items))
        case inspect.StructType(fields=fields) | inspect.NamedTupleType(fields=fields):
            parts = [(field.encode_name, field.name, *_column(field.type)) for field in fields]
            return pa.struct([(name, arrow) for name, _, arrow, _ in parts]), lambda value: {
                name: convert(getattr(value, attribute)) for name, attribute, _, convert in parts
            }
    return pa.string(), lambda value: None if value is None else _encode(value).decode()


_WRITERS = {".csv": _csv, ".parquet": _parquet} | dict.fromkeys(
    [".jsonl", ".ndjson", ".json", ""], _json_lines
)


def escape_formula(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula.

    >>> escape_formula("=1+1"), escape_formula("Good"), unescape_formula(escape_formula("'=1+1"))
    ("'=1+1", 'Good', "'=1+1")
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` added."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
