"""Move many rows in one statement. A row is a tuple, in the order of its table's columns."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import msgspec
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Dialect,
    Select,
    Table,
    Text,
    any_,
    bindparam,
    cast,
    column,
    func,
    select,
)

Query = Select[*tuple[Any, ...]]
Rows = Sequence[tuple[Any, ...]]


def is_sqlite(db: Connection) -> bool:
    """Return whether a connection is to SQLite, and not to PostgreSQL."""
    return db.dialect.name == "sqlite"


def among(db: Connection, tested: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """Build an IN condition that passes its list as one parameter, so it may be of any length."""
    return _is_in(is_sqlite(db), tested, None, _as_parameter(db, values))


def select_among(
    db: Connection, query: Query, tested: ColumnElement[Any], values: Iterable[Any]
) -> Sequence[Any]:
    """Return the rows of a constant query in which the column `tested` is one of `values`.

    The statement is cached, since building it anew would take longer than running it.
    """
    statement = _with_list(is_sqlite(db), query, tested)
    return db.execute(statement, {"listed": _as_parameter(db, values)}).all()


def columns(db: Connection, query: Query) -> list[list[Any]]:
    """Fetch each column as a list, in no set order. That is far quicker than fetching rows."""
    listed = func.json_group_array if is_sqlite(db) else func.json_agg
    lists = (cast(listed(each), Text) for each in query.selected_columns)
    row = db.execute(query.with_only_columns(*lists, maintain_column_froms=True)).one()
    return [msgspec.json.decode(each or "[]") for each in row]


def insert(db: Connection, table: Table, rows: Rows, columns: Sequence[str] = ()) -> None:
    """Insert rows by the engine's quickest means. They fill `columns`, or else every column."""
    if not rows:
        return
    names = columns or table.c.keys()
    target = f"{table.name} ({_listed(names)})"
    if is_sqlite(db):
        db.exec_driver_sql(f"INSERT INTO {target} VALUES ({_marks(names)})", list(rows))
        return
    driver: Any = db.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def upsert(db: Connection, table: Table, rows: Rows, *, add: bool = False) -> None:
    """Insert rows that have distinct keys. A row that is there already is replaced, or added to."""
    if rows:
        values = list(rows) if is_sqlite(db) else tuple(map(list, zip(*rows, strict=True)))
        db.exec_driver_sql(_upsert_statement(db.dialect, table, add), values)


@lru_cache(256)
def _upsert_statement(dialect: Dialect, table: Table, add: bool) -> str:
    names, keys = table.c.keys(), [each.name for each in table.primary_key]
    changes = ", ".join(
        f'"{name}" = excluded."{name}"' + (f' + {table.name}."{name}"' if add else "")
        for name in names
        if name not in keys
    )
    action = f"UPDATE SET {changes}" if changes else "NOTHING"
    if dialect.name == "sqlite":
        source = f"VALUES ({_marks(names)})"
    else:
        kinds = (each.type.compile(dialect).partition(" COLLATE")[0] for each in table.c)
        source = f"SELECT * FROM unnest({', '.join(f'%b::{kind}[]' for kind in kinds)})"
    return (
        f"INSERT INTO {table.name} ({_listed(names)}) {source} "
        f"ON CONFLICT ({_listed(keys)}) DO {action}"
    )


@cache
def _with_list(on_sqlite: bool, query: Query, tested: ColumnElement[Any]) -> Query:
    return query.where(_is_in(on_sqlite, tested, "listed", None))


def _is_in(
    on_sqlite: bool, tested: ColumnElement[Any], name: str | None, listed: object
) -> ColumnElement[bool]:
    if on_sqlite:
        elements = func.json_each(bindparam(name, listed, Text))
        return tested.in_(select(column("value")).select_from(elements))
    return tested == any_(bindparam(name, listed, ARRAY(tested.type)))


def _as_parameter(db: Connection, values: Iterable[Any]) -> object:
    return msgspec.json.encode(list(values)).decode() if is_sqlite(db) else list(values)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _marks(names: Sequence[str]) -> str:
    return ", ".join("?" * len(names))
