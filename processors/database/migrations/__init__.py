"""Create the schema, or bring it up to date, with Alembic. Each revision is a stored format."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from ....models.errors import UserError
from .. import properties
from ..bulk import is_sqlite
from ..schema import metadata

FORMAT = 5
VERSION_TABLE = "aspectstream_version"
_VIEWS = ("reviews", "mentions", "verdicts", "syndicated_copies")


def stored_format(db: Connection) -> int:
    """Return the number of the database's format, or zero if it is empty.

    SQLite's `user_version` holds the number too, so that earlier releases can see it.
    """
    if is_sqlite(db):
        return int(db.exec_driver_sql("PRAGMA user_version").scalar_one())
    if db.exec_driver_sql(f"SELECT to_regclass('{VERSION_TABLE}')").scalar() is None:
        return 0
    return int(db.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar_one())


def upgrade(db: Connection) -> None:
    """Run the revisions that the database lacks, within the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    names = {*inspect(db).get_table_names(), *inspect(db).get_view_names()}
    if is_new := VERSION_TABLE not in names:
        _require_room(db, names)
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
    if is_new:
        properties.initialise(db)
    if is_sqlite(db):
        db.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")


def _require_room(db: Connection, names: set[str]) -> None:
    """Refuse a database that has another program's tables under our names, or is not UTF-8."""
    if taken := sorted(names & {*metadata.tables, *_VIEWS}):
        raise UserError(
            f"The database already has a table {taken[0]}, which is not ours. "
            "Give aspectstream a database of its own."
        )
    if not is_sqlite(db) and db.exec_driver_sql("SHOW server_encoding").scalar() != "UTF8":
        raise UserError("The database cannot hold every script. Create it with ENCODING 'UTF8'.")
