"""Open the database, and read or write it in transactions.

Writers take turns on both engines. So a transaction may read, decide and write with no race, the
rollup cannot deadlock, and the outbox is in the order of the commits.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Any, Self

from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from ...models.errors import UnavailableError, UserError
from . import properties

_SQLITE_SETTINGS = """
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -65536;
PRAGMA wal_autocheckpoint = 8192;
"""
_POSTGRESQL_SETTINGS = """
SET client_encoding = 'UTF8';
SET lock_timeout = '5s';
SET jit = off;
SET work_mem = '64MB';
SET random_page_cost = 1.1;
"""
"""These apply only to our connections. The last keeps a large batch from scanning a table."""
_SQLITE_WAIT_SECONDS = 120
_WRITE_LOCK = 0x61737073
FROZEN_SECONDS = 20
"""A PostgreSQL writer that is silent for this long in mid-transaction loses its turn."""
_END_FROZEN_WRITER = f"""
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND objid = {_WRITE_LOCK} AND granted AND datname = current_database()
  AND wait_event_type = 'Client' AND state_change < now() - interval '{FROZEN_SECONDS} seconds'
"""
_LOCK_TIMED_OUT, _NOT_ALLOWED = "55P03", "42501"
_PASSING_FAULTS = ("08", "25", "40", "53", "55", "57", "58")
"""PostgreSQL's classes of error that come from the server's condition, and not from the data."""
_PROBE_BYTES = 1 << 19


class Database:
    """A SQLite file or a PostgreSQL database. Threads may share it, and processes may open it."""

    def __init__(self, location: Path | str) -> None:
        self.path = location if isinstance(location, Path) else None
        self._url = str(location)
        self._driver_error: type[Exception] = sqlite3.Error
        self._write_failed = False
        if not self.path:
            self._driver_error = _postgresql_driver(self._url).Error
        self._engine = create_engine(
            "sqlite://" if self.path else "postgresql+psycopg://",
            creator=self._connect_to_sqlite if self.path else self._connect_to_postgresql,
            poolclass=QueuePool,
            pool_size=8,
            max_overflow=16,
            pool_timeout=_SQLITE_WAIT_SECONDS,
            pool_use_lifo=True,
            pool_pre_ping=not self.path,
            hide_parameters=True,
        )

    def __str__(self) -> str:
        """Name it without its URL, which may hold a password."""
        return str(self.path or "PostgreSQL")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Read one snapshot, which no writer disturbs or waits for."""
        with self._connection() as db:
            db.exec_driver_sql("BEGIN" if self.path else "BEGIN ISOLATION LEVEL REPEATABLE READ")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Wait for our turn to write, and commit unless the block raises."""
        try:
            with self._connection() as db:
                self._begin_writing(db)
                yield db
                db.commit()
        except UnavailableError:
            self._write_failed = True
            raise

    def check(self) -> None:
        """Raise `UnavailableError` unless the database accepts writes.

        A full disk may still have room for a small one, so after a failure a large one is tried.
        """
        with self.write() as db:
            properties.put(db, "probe", token_hex(_PROBE_BYTES if self._write_failed else 8))
        self._write_failed = False

    def outside_transaction(self, statement: str, *values: str) -> None:
        """Run a statement such as VACUUM, which no transaction may hold."""
        with self._connection() as db:
            db.exec_driver_sql(statement, values)

    def close(self) -> None:
        """Close its connections, as must be done before a fork. It opens again if it is used."""
        self._engine.dispose()

    def _begin_writing(self, db: Connection) -> None:
        """Take the write lock, ending any PostgreSQL session that has frozen while holding it."""
        if self.path:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            return
        while True:
            try:
                db.exec_driver_sql(f"BEGIN; SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
                return
            except DBAPIError as error:
                if getattr(error.orig, "sqlstate", None) != _LOCK_TIMED_OUT:
                    raise
            db.rollback()
            db.exec_driver_sql(_END_FROZEN_WRITER)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """Lend a connection, and turn the driver's errors into ones that a user can act on."""
        try:
            with self._engine.connect() as db:
                yield db
        except (DBAPIError, self._driver_error) as error:
            cause = getattr(error, "orig", error)
            said = str(cause).strip().partition("\n")[0].rstrip(".")
            if getattr(cause, "sqlstate", None) == _NOT_ALLOWED:
                raise UserError(f"PostgreSQL refused: {said}. Grant it to our role.") from error
            if _may_pass(cause):
                raise UnavailableError(
                    f"Could not use {self}: {said}. What was stored before is unchanged."
                ) from error
            raise

    def _connect_to_sqlite(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._url, _SQLITE_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_SQLITE_SETTINGS)
        return connection

    def _connect_to_postgresql(self) -> Any:
        import psycopg

        patient = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
        options: Any = patient | psycopg.conninfo.conninfo_to_dict(self._url)
        # A plan that was prepared while a table was empty would go on scanning it once it is large.
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        connection.execute(_POSTGRESQL_SETTINGS)
        return connection


def _postgresql_driver(url: str) -> Any:
    """Check that a URL is usable, and return the psycopg module."""
    import psycopg

    try:
        usable = url.startswith(("postgresql://", "postgres://"))
        # An @ in a password would put the rest of it in the host's name, and so in a message.
        usable &= url.partition("?")[0].count("@") < 2
        port = psycopg.conninfo.conninfo_to_dict(url).get("port", "0")
        usable &= str(port).replace(",", "").isdigit()
    except psycopg.Error:
        usable = False
    if not usable:
        raise UserError(
            "--database must be a URL such as postgresql://user:password@host:5432/name, "
            "with any symbol in its password percent-encoded."
        )
    return psycopg


def _may_pass(error: Exception) -> bool:
    """Return whether a retry may work, because the fault lies with the server or the disk."""
    if state := getattr(error, "sqlstate", None):
        return bool(state.startswith(_PASSING_FAULTS))
    return type(error).__name__ in ("OperationalError", "DatabaseError", "ConnectionTimeout")
