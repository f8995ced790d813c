"""The results of queries: lists of typed rows that pandas and polars accept as tables."""

from collections.abc import Iterable, Iterator
from dataclasses import make_dataclass
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec import Struct, inspect, to_builtins

from ..files.writing import arrow_table

Row = TypeVar("Row", bound=Struct)
_ROWS_SHOWN, _CHARACTERS_SHOWN = 20, 100
_RECORD_LISTS = ("claims", "evidence")
"""The nested fields that are the point of their rows, and so must not be left out of a table."""


class Record(dict[str, Any]):
    """A claim or a quote. It has its fields as attributes, and as the keys that a table needs."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"There is no field {name!r}. The fields are {', '.join(self)}.")
        return self[name]


class _Table(Iterable[Row], Generic[Row]):
    """Rows of one type, which can be converted to a DataFrame through Arrow."""

    _row_type: type[Row]

    def to_pandas(self) -> Any:
        """Return the rows as a pandas DataFrame."""
        return arrow_table(self, self._row_type).to_pandas(date_as_object=False)

    def to_polars(self) -> Any:
        """Return the rows as a polars DataFrame."""
        import polars

        return polars.DataFrame(arrow_table(self, self._row_type))


class RowStream(_Table[Row], Iterator[Row]):
    """An iterator of rows that are read as they are needed, and so can be used only once."""

    def __init__(self, rows: Iterator[Row], row_type: type[Row]) -> None:
        self._rows, self._row_type = rows, row_type
        declare_columns(row_type)

    def __next__(self) -> Row:
        return next(self._rows)


class Rows(list[Row], _Table[Row]):
    """A list of rows, each with its fields as attributes.

    `pandas.DataFrame(rows)` and `polars.DataFrame(rows)` make a table of the fields that hold plain
    values, a summary's `claims` and an alert's `evidence`. `rows.to_pandas()` and
    `rows.to_polars()` are much quicker, include every nested field, and give typed columns even if
    there are no rows.
    """

    def __init__(self, rows: Iterable[Row], row_type: type[Row]) -> None:
        super().__init__(rows)
        self._row_type = row_type
        for name in set(declare_columns(row_type)).intersection(_RECORD_LISTS):
            for row in self:
                setattr(row, name, list(map(Record, to_builtins(getattr(row, name)))))

    if not TYPE_CHECKING:  # A list's own overloads describe this well enough.

        def __getitem__(self, place):
            found = super().__getitem__(place)
            return type(self)(found, self._row_type) if isinstance(place, slice) else found

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Keep IPython from writing out every row of a long result."""
        printer.text("\n".join([*map(repr, self[:_ROWS_SHOWN]), self._size()]))

    def _repr_html_(self) -> str:
        """Show the first rows as a table in a notebook."""
        names = declare_columns(self._row_type)
        lines = ["".join(f"<th>{name}</th>" for name in names)]
        for row in self[:_ROWS_SHOWN]:
            lines.append("".join(f"<td>{_cell(getattr(row, name))}</td>" for name in names))
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        # These classes stop a notebook from typesetting the text between two prices as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table><p>{self._size()}</p>'

    def _size(self) -> str:
        return f"{len(self):,} row{'s' * (len(self) != 1)}"


@cache
def declare_columns(row_type: Any) -> list[str]:
    """Let pandas and polars read rows of this msgspec type, and return the names of the columns.

    Both libraries read dataclasses, so the type is given a dataclass's list of fields. polars
    cannot read a nested msgspec object, so such a field is left off unless `Rows` converts it.
    """
    fields = inspect.type_info(row_type).fields  # type: ignore[attr-defined]
    names = [
        field.name for field in fields if field.name in _RECORD_LISTS or not _is_nested(field.type)
    ]
    twin: Any = make_dataclass(row_type.__name__, names)
    row_type.__dataclass_fields__ = twin.__dataclass_fields__
    row_type.__dataclass_params__ = twin.__dataclass_params__
    return names


def _is_nested(kind: inspect.Type) -> bool:
    if isinstance(kind, inspect.UnionType):
        return any(map(_is_nested, kind.types))
    if isinstance(kind, inspect.CollectionType):
        return _is_nested(kind.item_type)
    return isinstance(kind, inspect.StructType | inspect.DictType)


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    return escape(text[:_CHARACTERS_SHOWN] + "…" * (len(text) > _CHARACTERS_SHOWN))
