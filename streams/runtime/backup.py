"""Copy the database while it is in use: to a backup folder, or from a folder into PostgreSQL."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...models.errors import UserError
from ...processors import corpora
from ...processors.database.copying import copy
from ...processors.database.engine import Database
from ..settings import Settings
from .state import SQLITE_FILE, connect, open_database


def back_up(settings: Settings, folder: Path) -> None:
    """Copy the database into a new state folder, which appears only when it is complete."""
    if folder.exists():
        raise UserError(f"{folder} exists already. Name a new folder for the backup.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with connect(settings) as source, TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Settings(state=Path(scratch, "state"))
        if source.path:
            partial.state.mkdir(mode=0o700)
            source.outside_transaction("VACUUM INTO ?", str(partial.state / SQLITE_FILE))
        with open_database(partial, create=True) as target:
            target.outside_transaction("PRAGMA journal_mode = WAL")
            if not source.path:
                _copy(source, target)
        partial.state.rename(folder)


def move_to_postgresql(settings: Settings) -> int:
    """Copy the state folder's database into PostgreSQL, and return the number of reviews."""
    source = open_database(replace(settings, database=None), create=False)
    with source, open_database(settings, create=True) as target:
        return _copy(source, target)


def _copy(source: Database, target: Database) -> int:
    with source.read() as reading, target.write() as writing:
        copy(reading, writing)
        return sum(corpora.sizes(writing).values())
