"""Give each file a fixed place in time, so that importing it again changes nothing."""

from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, func, select

from .. import times
from ..database.bulk import upsert
from ..database.schema import imports


class LastImport(NamedTuple):
    """How a file's content was last imported."""

    fingerprint: str
    """A hash of the content and of the options that it was read with."""
    received_at: int
    first_ids: list[str]


def last_import(db: Connection, content: str) -> LastImport | None:
    """Look up how the file with this content hash was last imported, if it ever was."""
    row = db.execute(select(imports).where(imports.c.content == content)).first()
    if row is None:
        return None
    return LastImport(row.fingerprint, row.received_at, msgspec.json.decode(row.first_ids))


def first_imported(db: Connection, content: str, fingerprint: str, first_ids: list[str]) -> int:
    """Return when a file was first imported with these options, recording it if it is new.

    A new file, or a known one with new options, gets a later time than every earlier import.
    """
    known = last_import(db, content)
    if known and known.fingerprint == fingerprint:
        return known.received_at
    latest = db.scalar(select(func.max(imports.c.received_at))) or 0
    this = LastImport(fingerprint, max(times.now(), latest + 1), first_ids)
    record(db, content, this)
    return this.received_at


def record(db: Connection, content: str, last: LastImport) -> None:
    """Store how the file with this content hash was imported."""
    upsert(db, imports, [(content, *last[:2], msgspec.json.encode(last.first_ids).decode())])
