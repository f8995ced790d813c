"""The embedded back end: one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...models.errors import UserError
from .interface import FORMAT, Change, Collection, StoreError

_SCHEMA = f"""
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
_PUT = "INSERT INTO documents VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"
_ADD = (
    "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value"
)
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
        # Rows sorted by key touch each page of the tree once.
        counts = sorted((*at, amount) for at, amount in change.counts.items() if amount)
        entries = sorted(change.entries.items())
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            for collection in {collection for collection, _ in change.expected}:
                expected = {
                    at[1]: was for at, was in change.expected.items() if at[0] == collection
                }
                if self.get(collection, list(expected)) != list(expected.values()):
                    return False
            written = change.documents.items()
            db.executemany(_PUT, [(*at, value) for at, value in written if value is not None])
            db.executemany(
                "DELETE FROM documents WHERE collection = ? AND key = ?",
                [at for at, value in written if value is None],
            )
            db.executemany(_ADD, counts)
            db.executemany(
                "DELETE FROM counts WHERE counter = ? AND field = ? AND value = 0",
                [(counter, field) for counter, field, amount in counts if amount < 0],
            )
            db.executemany(
                "INSERT OR IGNORE INTO entries VALUES (?, ?)", [at for at, kept in entries if kept]
            )
            db.executemany(
                "DELETE FROM entries WHERE name = ? AND entry = ?",
                [at for at, kept in entries if not kept],
            )
        return True

    def get(self, collection: Collection, keys: Sequence[str]) -> list[bytes | None]:
        found: dict[str, bytes] = {}
        with self._connection() as db:
            for at in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[at : at + _KEYS_PER_QUERY]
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

    def close(self) -> None:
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
