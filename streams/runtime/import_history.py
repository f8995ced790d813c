"""The reports of the latest uploads. They are in the database, so that every server has them.

A report holds counts and names. Only its `error` can quote a file, and an erasure clears that.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from tempfile import gettempdir
from typing import Literal

import msgspec
from sqlalchemy import Connection

from ...models.errors import NotFoundError
from ...processors.database import properties
from .report import ImportReport

_PROPERTY, _KEPT = "uploads", 20
_LONGEST_SILENCE = timedelta(minutes=2)
"""A running import saves its report every second or so. One that has stopped doing so is dead."""
_LONGEST_PREVIEW = timedelta(minutes=10)
INTERRUPTED = "The import was interrupted. Import the file again to finish it."
_CLEARED = "The reason was removed when a customer was erased, since it may have quoted them."


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(kw_only=True)
class Imported(ImportReport):
    """How far an uploaded file has come, and what became of its rows."""

    name: str
    id: str = field(default_factory=lambda: token_hex(8))
    state: Literal["running", "done", "failed"] = "running"
    started_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    task: str | None = "Checking the file"
    """What a running import is doing."""
    share: float | None = None
    """How much of that task is done, from 0 to 1, if that can be told."""
    summary: str = ""
    categories: dict[str, int] = field(default_factory=dict)
    """How many of the file's reviews are in each."""
    rejects: str | None = None
    """The name of the file that holds its rejected rows."""
    options: dict[str, list[str]] = field(default_factory=dict)
    """The parameters to import those rows with, once they are mended."""
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    """How the file was read, and its first rejected rows. Only a request that waits gets these."""


def latest(db: Connection) -> list[Imported]:
    """The newest first."""
    reports = msgspec.convert(properties.get(db, _PROPERTY, []), list[Imported])
    return [
        replace(each, state="failed", task=None, share=None, error=INTERRUPTED)
        if each.state == "running" and now() - each.updated_at > _LONGEST_SILENCE
        else each
        for each in reports
    ]


def any_running(db: Connection) -> bool:
    return any(report.state == "running" for report in latest(db))


def find(db: Connection, import_id: str) -> Imported:
    for report in latest(db):
        if report.id == import_id:
            return report
    raise NotFoundError(f"There is no import {import_id!r}. Only the latest {_KEPT} are kept.")


def save(db: Connection, report: Imported) -> None:
    # A report that is there already keeps its place.
    oldest_first = {each.id: each for each in reversed(latest(db))}
    oldest_first[report.id] = replace(report, notes=[], updated_at=now())
    properties.put(db, _PROPERTY, list(reversed(oldest_first.values()))[:_KEPT])


def upload_prefix(db: Connection) -> str:
    """How the name of each temporary folder that holds one of this shop's uploads begins."""
    return f"aspectstream-{properties.get(db, 'id')}-"


def drop_abandoned_uploads(db: Connection) -> None:
    """Delete the uploaded files that a server left behind when it was killed."""
    if any_running(db):
        return
    for folder in Path(gettempdir()).glob(f"{upload_prefix(db)}*"):
        with suppress(FileNotFoundError):  # Its own server has just deleted it.
            written = max(each.stat().st_mtime for each in [*folder.iterdir()] or [folder])
            if written < (now() - _LONGEST_PREVIEW).timestamp():
                rmtree(folder)


def clear_errors(db: Connection) -> None:
    if reports := latest(db):
        for each in reports:
            if each.error not in (None, INTERRUPTED):
                each.error = _CLEARED
        properties.put(db, _PROPERTY, reports)
