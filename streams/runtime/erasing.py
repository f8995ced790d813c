"""Remove personal data: all of an erased user's, and rejected records once they are old."""

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ...models.errors import UserError
from ...processors import dead_letters, times
from ...processors.database.engine import Database
from ...processors.decoding import BadRecord
from ...processors.decoding.values import identifier
from ...processors.ingest.erased import erased_among
from ...processors.users.erasure import Erased, erase
from ..files.authors import authors_of_letter
from ..files.rejects import erase_rows, erase_user, expire_rejects
from ..settings import Settings
from . import import_reports
from .pipeline import Pipeline

log = logging.getLogger(__name__)
_WAIT_SECONDS = 10.0
"""This is short because other writers wait while we wait for readers."""


def erase_everywhere(pipeline: Pipeline, user: str) -> Erased:
    """Erase a user from the database, the dead letters, the rejects files and upload reports.

    If `user` is an e-mail address, the pseudonym that reading a file gave it is erased too.
    """
    try:
        given = identifier(user)
    except BadRecord as error:
        raise UserError(f"That is not a valid user id: it {error}.") from None
    if given is None:
        raise UserError("The user's id is blank. Give it as it appears in `export profiles`.")
    erased, deletions = erase(pipeline.database, given, authors_of_letter)
    pipeline.on_change(deletions)
    erased.dead_letters += erase_user(pipeline.settings.rejects_folder, given)
    with pipeline.database.write() as db:
        import_reports.clear_errors(db)
        import_reports.drop_abandoned_uploads(db)
    # The name of an aspect that has left the lexicon is stored until its reviews are reassigned.
    pipeline.reassign()
    if pipeline.database.path:
        _drop_old_pages(pipeline.database.path)
    return erased


def drop_erased_rejects(database: Database, path: Path) -> None:
    """Remove from a file of rejects the rows of every user who has been erased."""

    def erased(authors: set[str]) -> set[str]:
        with database.read() as db:
            return erased_among(db, authors)

    erase_rows(path, erased)


def expire_unusable_records(database: Database, settings: Settings) -> None:
    """Delete the dead letters and rejected rows that are older than --keep-rejected-days.

    They hold all that was sent, names and addresses included.
    """
    before = times.now() - round(settings.keep_rejected_days * times.DAY)
    expire_rejects(settings.rejects_folder, before / times.SECOND)
    with database.read() as db:
        import_reports.drop_abandoned_uploads(db)
        expired = dead_letters.kept_before(db, before)
    if expired:
        with database.write() as db:
            dead_letters.drop(db, expired)


def _drop_old_pages(path: Path) -> None:
    """Remove the copies of deleted rows that remain in a SQLite file and its log.

    SQLite zeroes a deleted row, but not a copy in its log, nor one left by moving the row.
    """
    emptied = False
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(path, _WAIT_SECONDS)) as connection,
    ):
        connection.execute("VACUUM")
        emptied = not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if not emptied:
        log.warning("The database is busy or its disk full, so old pages stay. Erase again later.")
