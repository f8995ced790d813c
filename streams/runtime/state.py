"""Open the database that the settings name, creating or upgrading it if need be."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock
from sqlalchemy import Connection

from ...models.errors import UnavailableError, UserError
from ...processors import corpora
from ...processors.database import migrations
from ...processors.database.engine import Database
from ...processors.encoding import Encoding
from ...processors.filters import Filter
from ...processors.queries.selection import Selection
from ..settings import Settings

log = logging.getLogger(__name__)
SQLITE_FILE = "state.sqlite"


def connect(settings: Settings, *, create: bool = False) -> Database:
    """Open the database, after checking that no format 1 cluster is waiting to be migrated.

    Only a command that adds reviews or a lexicon passes `create`, so that for any other command a
    mistyped name is an error.
    """
    _refuse_format_1_cluster(settings)
    return open_database(settings, create=create)


@contextmanager
def selected(settings: Settings, wanted: Filter) -> Iterator[Selection]:
    """Open a snapshot of the reviews that a filter keeps, and warn if their tags are updating."""
    with connect(settings) as database, database.read() as db:
        yield _selection(db, wanted)


@contextmanager
def selected_with_encoder(
    settings: Settings, wanted: Filter, encoder: str
) -> Iterator[tuple[Selection, Encoding]]:
    """Open a snapshot as `selected` does, with the encoder for a query that works by meaning."""
    with connect(settings) as database, database.read() as db:
        yield _selection(db, wanted), Encoding(database, encoder)


def _selection(db: Connection, wanted: Filter) -> Selection:
    selection = Selection.of(db, wanted)
    if notice := corpora.updating_notice(selection.corpora):
        log.warning("%s", notice)
    return selection


def open_database(settings: Settings, *, create: bool) -> Database:
    """Open the database, and upgrade it if an earlier release wrote it."""
    path = settings.state / SQLITE_FILE
    if not settings.database:
        if create:
            settings.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif not path.exists():
            raise _no_state(settings)
    with ExitStack() as unless_opened:
        database = unless_opened.enter_context(Database(settings.database or path))
        with database.read() as db:
            found = migrations.stored_format(db)
        if found > migrations.FORMAT:
            raise UserError(
                f"{database} was written by a newer aspectstream (format {found}; this release "
                f"reads up to {migrations.FORMAT}). Upgrade, or name another state."
            )
        if not found and not create:
            raise _no_state(settings)
        if found < migrations.FORMAT:
            _upgrade(database, settings)
        unless_opened.pop_all()
    return database


def _upgrade(database: Database, settings: Settings) -> None:
    """Upgrade the schema in one transaction, so an interruption leaves the earlier format whole."""
    if not database.path:
        with database.write() as db:
            migrations.upgrade(db)
        return
    # SQLite will not wait for a lock while it switches a new file to write-ahead logging.
    with FileLock(database.path.with_suffix(".lock")):
        database.outside_transaction("PRAGMA page_size = 8192")
        database.outside_transaction("PRAGMA journal_mode = WAL")
        with database.write() as db:
            found = migrations.stored_format(db)
            migrations.upgrade(db)
            if found == 1:
                from .format_1.importer import migrate_in_place

                migrate_in_place(db, settings)
        if found == 1:
            # Freeing the old tables' space needs as much disk again, and can wait if there is none.
            with suppress(UnavailableError):
                database.outside_transaction("VACUUM")


def _refuse_format_1_cluster(settings: Settings) -> None:
    """Raise an error if Redis or Kafka still holds the state of a format 1 cluster.

    Without this, an upgraded cluster would start again from nothing and look whole.
    """
    holder = None
    # If they are unreachable now, a worker stops later, on finding that the topics are not ours.
    with suppress(UnavailableError):
        if settings.redis:
            from ..redis import has_format_1_state

            holder = "This Redis holds" if has_format_1_state(settings) else None
        is_new = not settings.database and not (settings.state / SQLITE_FILE).exists()
        if settings.kafka and is_new and not holder:
            from .format_1.topics import has_format_1_topics

            holder = "These topics hold" if has_format_1_topics(settings) else None
    if holder:
        raise UserError(
            f"{holder} the state of an earlier release, which now belongs in a database. "
            "Stop that release's processes, and run `aspectstream migrate --kafka HOSTS "
            "--redis URL --database URL` once."
        )


def _no_state(settings: Settings) -> UserError:
    place = "that database" if settings.database else settings.state
    return UserError(
        f"There is no state in {place}. Run `aspectstream run FILE` or a worker first, "
        "or name the state with --state or --database."
    )
