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
    """Of the content and the options."""
    received_at: int
    first_ids: list[str]


def last_import(db: Connection, content: str) -> LastImport | None:
    row = db.execute(select(imports).where(imports.c.content == content)).first()
    if row is None:
        return None
    return LastImport(row.fingerprint, row.received_at, msgspec.json.decode(row.first_ids))


def first_imported(db: Connection, content: str, fingerprint: str, first_ids: list[str]) -> int:
    """Since when a file has been read this way. A new file, or a new way, is later than all."""
    known = last_import(db, content)
    if known and known.fingerprint == fingerprint:
        return known.received_at
    latest = db.scalar(select(func.max(imports.c.received_at))) or 0
    this = LastImport(fingerprint, max(times.now(), latest + 1), first_ids)
    record(db, content, this)
    return this.received_at


def record(db: Connection, content: str, last: LastImport) -> None:
    upsert(db, imports, [(content, *last[:2], msgspec.json.encode(last.first_ids).decode())])
