"""Migrate a state folder's SQLite file where it is."""

import logging
from typing import Any

from sqlalchemy import Connection

from ...settings import Settings
from .documents import TABLES, Documents
from .importer import import_documents

log = logging.getLogger(__name__)


def migrate_in_place(db: Connection, settings: Settings) -> None:
    """Fill the new tables from the old and drop those, in the transaction that created the new."""
    log.info("Migrating %s from format 1. It is safe to interrupt.", settings.state)
    connection: Any = db.connection.driver_connection
    import_documents(db, Documents(connection), settings)
    for table in TABLES:
        db.exec_driver_sql(f"DROP TABLE {table}")
