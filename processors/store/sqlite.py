"""The embedded back end: one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...models.errors import UserError
from ...models.iterables import in_lists
from .interface import FORMAT, Change, Collection, Documents, StoreError

_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE documents (collection TEXT, key TEXT, value BLOB, PRIMARY KEY (collection, key));
CREATE TABLE counts (counter TEXT, field TEXT, value INTEGER, PRIMARY KEY (counter, field))
    WITHOUT ROWID;
CREATE TABLE entries (name TEXT, entry TEXT, PRIMARY KEY (name, entry)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_SETTINGS = """
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -65536;
PRAGMA wal_autocheckpoint = 16384;
"""
# With OR FAIL, a statement of many rows keeps no journal of its own: the transaction's is enough.
_PUT = "INSERT OR FAIL INTO documents VALUES {} ON CONFLICT DO UPDATE SET value = excluded.value"
_ADD = (
    "INSERT OR FAIL INTO counts VALUES {} ON CONFLICT DO UPDATE SET value = value + excluded.value"
)
_LIST = "INSERT OR IGNORE INTO entries VALUES {}"
_ANY = "SELECT 1 FROM documents WHERE collection = ? LIMIT 1"
_DELETE = "DELETE FROM documents WHERE collection = ? AND key = ?"
_DROP_ZERO = "DELETE FROM counts WHERE counter = ? AND field = ? AND value = 0"
_UNLIST = "DELETE FROM entries WHERE name = ? AND entry = ?"
_ROWS_PER_INSERT = 200
_KEYS_PER_QUERY = 500
_PATIENCE_SECONDS = 120


class SqliteStore:
    """Each thread has its own connection, so that reads never wait for a write."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connections: dict[int, sqlite3.Connection] = {}
        # SQLite will not wait for a lock while it switches a new file to write-ahead logging.
        with FileLock(path.with_suffix(".lock")), self._connection() as db:
            [stored_format] = db.execute("PRAGMA user_version").fetchone()
            if stored_format == 0:
                db.executescript(_SCHEMA)
        if stored_format > FORMAT:
            self.close()
            raise UserError(
                f"{path.parent} was written by a newer aspectstream (format {stored_format}; "
                f"this release reads up to {FORMAT}). Upgrade, or choose another --state."
            )

    def commit(self, change: Change) -> bool:
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            for collection, expected in change.expected.items():
                if self.get(collection, list(expected)) != list(expected.values()):
                    return False
            _write_documents(db, change.documents)
            _write_counts(db, change.counts)
            _write_entries(db, change.entries)
        return True

    def get(self, collection: Collection, keys: Sequence[str]) -> list[bytes | None]:
        found: dict[str, bytes] = {}
        with self._connection() as db:
            # Every batch is looked up among the corrections and the erased, which are often empty.
            if len(keys) > _KEYS_PER_QUERY and not db.execute(_ANY, (collection,)).fetchall():
                return [None] * len(keys)
            for some in in_lists(keys, _KEYS_PER_QUERY):
                marks = ",".join("?" * len(some))
                query = (
                    f"SELECT key, value FROM documents WHERE collection = ? AND key IN ({marks})"
                )
                found.update(db.execute(query, (collection, *some)))
        return list(map(found.get, keys))

    def documents(self, collection: Collection) -> Iterator[tuple[str, bytes]]:
        query = "SELECT key, value FROM documents WHERE collection = ? AND key >= ? ORDER BY key"
        start = ""
        while page := self._rows(f"{query} LIMIT {_KEYS_PER_QUERY}", collection, start):
            yield from page
            start = page[-1][0] + "\0"

    def counts(self, counters: Sequence[str]) -> list[dict[str, int]]:
        query = "SELECT field, value FROM counts WHERE counter = ?"
        with self._connection() as db:
            return [dict(db.execute(query, (counter,))) for counter in counters]

    def entries(
        self, index: str, *, after: str | None = None, limit: int, descending: bool = False
    ) -> list[str]:
        beyond, order = ("<", "DESC") if descending else (">", "ASC")
        condition, bound = ("", ()) if after is None else (f"AND entry {beyond} ?", (after,))
        query = (
            f"SELECT entry FROM entries WHERE name = ? {condition} ORDER BY entry {order} LIMIT ?"
        )
        return [entry for (entry,) in self._rows(query, index, *bound, limit)]

    def last_entries(self, indexes: Sequence[str], limit: int) -> list[list[str]]:
        return [self.entries(index, limit=limit, descending=True) for index in indexes]

    def close(self) -> None:
        """It opens again if it is used. No connection may be open across a fork."""
        while self._connections:
            self._connections.popitem()[1].close()

    def _rows(self, query: str, *values: str | int) -> list[tuple[Any, ...]]:
        with self._connection() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        thread = threading.get_ident()
        try:
            if thread not in self._connections:
                self._connections[thread] = db = sqlite3.connect(
                    self._path, _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
                )
                db.executescript(_SETTINGS)
            yield self._connections[thread]
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"Could not use {self._path}: {error}. What was stored before is unchanged."
            ) from error


def _write_documents(db: sqlite3.Connection, documents: Documents) -> None:
    put: list[object] = []
    deleted = []
    for collection, values in documents.items():
        name = str(collection)  # A plain string is quicker to bind.
        for key, value in values.items():
            if value is None:
                deleted.append((name, key))
            else:
                put += name, key, value
    _insert(db, _PUT, put, width=3)
    db.executemany(_DELETE, deleted)


def _write_counts(db: sqlite3.Connection, counts: dict[str, dict[str, int]]) -> None:
    """In order of key, here and for entries, so that each page of the tree is visited once."""
    added: list[object] = []
    lowered = []
    for counter in sorted(counts):
        fields = counts[counter]
        for field in sorted(fields):
            if amount := fields[field]:
                added += counter, field, amount
                if amount < 0:
                    lowered.append((counter, field))
    _insert(db, _ADD, added, width=3)
    db.executemany(_DROP_ZERO, lowered)


def _write_entries(db: sqlite3.Connection, indexes: dict[str, dict[str, bool]]) -> None:
    listed: list[object] = []
    unlisted = []
    for index in sorted(indexes):
        entries = indexes[index]
        for entry in sorted(entries):
            if entries[entry]:
                listed += index, entry
            else:
                unlisted.append((index, entry))
    _insert(db, _LIST, listed, width=2)
    db.executemany(_UNLIST, unlisted)


def _insert(db: sqlite3.Connection, statement: str, cells: list[object], width: int) -> None:
    """`cells` are rows laid end to end. Many to a statement take two thirds of the time."""
    done = 0
    for rows in (_ROWS_PER_INSERT, 1):
        size = rows * width
        starts = range(done, len(cells) - size + 1, size)
        marks = ",".join([f"({','.join('?' * width)})"] * rows)
        db.executemany(statement.format(marks), [cells[at : at + size] for at in starts])
        done += len(starts) * size
