"""Count what an import does with its rows, and keep the reports of the latest uploads.

Those reports are in the database, so that every server has them. A report holds counts and names.
Only its `error` can quote a file, and an erasure clears that.
"""

from collections import Counter
from collections.abc import Iterable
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

from ...models.errors import NotFoundError, UserError
from ...processors.database import properties
from ...processors.ingest.admit import Admission

_PROPERTY, _KEPT = "uploads", 20
_HEARTBEAT_TIMEOUT = timedelta(minutes=2)
"""A running import saves its report every second or so. One that has stopped doing so is dead."""
_PREVIEW_TIMEOUT = timedelta(minutes=10)
INTERRUPTED = "The import was interrupted. Import the file again to finish it."
_CLEARED = "The reason was removed when a customer was erased, since it may have quoted them."


@dataclass(slots=True)
class ImportReport:
    """The number of rows of an import that had each outcome."""

    new: int = 0
    edited: int = 0
    deleted: int = 0
    unchanged: int = 0
    """These were already stored with the same content."""
    stale: int = 0
    """These were ignored because a later version is stored."""
    withheld: int = 0
    """These were deleted or erased earlier, and were not restored."""
    rejected: int = 0
    failures: list[str] = field(default_factory=list)
    """These say why lexicons could not be learnt. The reviews are stored all the same."""

    def __str__(self) -> str:
        counts = (
            (self.new, "new"),
            (self.edited, "edited"),
            (self.deleted, "deleted"),
            (self.unchanged, "already stored"),
            (self.stale, "stale (a later version is stored)"),
            (self.withheld, "deleted earlier and not restored"),
            (self.rejected, "rejected"),
        )
        said = ", ".join(f"{count:,} {what}" for count, what in counts if count)
        return f"Reviews: {said or 'none'}."

    @property
    def usable(self) -> int:
        """Return the number of rows that were not rejected, whatever became of them."""
        return self.new + self.edited + self.deleted + self.unchanged + self.stale + self.withheld

    def raise_failure(self) -> None:
        """Raise the first failure to learn a lexicon, if there was one."""
        if self.failures:
            raise UserError(f"{self.failures[0]} The reviews are stored; run again to add aspects.")

    def count(self, admissions: Iterable[Admission]) -> None:
        """Add the outcomes of a batch of rows to the totals."""
        for status, rows in Counter(each.status for each in admissions).items():
            setattr(self, status, getattr(self, status) + rows)


def now() -> datetime:
    """Return the current time in UTC, in whole seconds."""
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(kw_only=True)
class Imported(ImportReport):
    """The report of an uploaded file: how far its import has come, and what became of its rows."""

    name: str
    id: str = field(default_factory=lambda: token_hex(8))
    state: Literal["running", "done", "failed"] = "running"
    started_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    task: str | None = "Checking the file"
    """This says what a running import is doing."""
    share: float | None = None
    """This is how much of that task is done, from 0 to 1, if that is known."""
    summary: str = ""
    categories: dict[str, int] = field(default_factory=dict)
    """This counts the file's reviews in each category."""
    rejects: str | None = None
    """This names the file that holds the rejected rows."""
    options: dict[str, list[str]] = field(default_factory=dict)
    """These are the parameters with which to import those rows once they are mended."""
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    """These say how the file was read and list its first rejected rows.

    Only a request that waits for the import gets them.
    """


def latest(db: Connection) -> list[Imported]:
    """Return the stored reports, newest first, marking as failed any import that has died."""
    reports = msgspec.convert(properties.get(db, _PROPERTY, []), list[Imported])
    return [
        replace(each, state="failed", task=None, share=None, error=INTERRUPTED)
        if each.state == "running" and now() - each.updated_at > _HEARTBEAT_TIMEOUT
        else each
        for each in reports
    ]


def any_running(db: Connection) -> bool:
    """Tell whether any server is importing an upload now."""
    return any(report.state == "running" for report in latest(db))


def find(db: Connection, import_id: str) -> Imported:
    """Return the report with this id, or raise `NotFoundError`."""
    for report in latest(db):
        if report.id == import_id:
            return report
    raise NotFoundError(f"There is no import {import_id!r}. Only the latest {_KEPT} are kept.")


def save(db: Connection, report: Imported) -> None:
    """Store a report, without its notes, and drop the oldest reports beyond the limit."""
    # A report that is there already keeps its place.
    oldest_first = {each.id: each for each in reversed(latest(db))}
    oldest_first[report.id] = replace(report, notes=[], updated_at=now())
    properties.put(db, _PROPERTY, list(reversed(oldest_first.values()))[:_KEPT])


def upload_prefix(db: Connection) -> str:
    """Return the prefix of the temporary folders that hold this shop's uploads."""
    return f"aspectstream-{properties.get(db, 'id')}-"


def drop_abandoned_uploads(db: Connection) -> None:
    """Delete the uploaded files that a server left behind when it was killed."""
    if any_running(db):
        return
    for folder in Path(gettempdir()).glob(f"{upload_prefix(db)}*"):
        with suppress(FileNotFoundError):  # Its own server has just deleted it.
            written = max(each.stat().st_mtime for each in [*folder.iterdir()] or [folder])
            if written < (now() - _PREVIEW_TIMEOUT).timestamp():
                rmtree(folder)


def clear_errors(db: Connection) -> None:
    """Replace the reports' error messages, which may quote a user who has been erased."""
    if reports := latest(db):
        for each in reports:
            if each.error not in (None, INTERRUPTED):
                each.error = _CLEARED
        properties.put(db, _PROPERTY, reports)
