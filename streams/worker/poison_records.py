"""Find the records that make a stage raise, so that their neighbours can go on."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection

from ...models.errors import UserError
from ...processors.database.engine import Database
from ...processors.decoding import BadRecord
from ...processors.positions import OvertakenError

logger = logging.getLogger(__name__)
_BAD_STATEMENT = "42"
"""PostgreSQL's class of errors for a missing table or column."""
T = TypeVar("T")
Work = Callable[[Sequence[T]], Callable[[Connection], object]]
"""Does what it can without the database, and returns the part that writes."""


class _RollBackError(Exception):
    pass


def is_a_records_fault(error: Exception) -> bool:
    """A server that is away, or a wrong setting, must not turn records into dead letters.

    Nor must tables that are not as this release expects, as after another has upgraded them.
    """
    if str(getattr(getattr(error, "orig", error), "sqlstate", None)).startswith(_BAD_STATEMENT):
        return False
    return isinstance(error, BadRecord) or not isinstance(error, UserError | OvertakenError)


def poison_among(database: Database, work: Work[T], records: Sequence[T]) -> list[tuple[T, str]]:
    """Each record that raises when it is tried, with the reason. No trial is committed."""
    try:
        write = work(records)
        with suppress(_RollBackError), database.write() as db:
            write(db)
            raise _RollBackError
        return []
    except Exception as error:
        if not is_a_records_fault(error):
            raise
        if len(records) < 2:
            return [(record, reason_for(error)) for record in records]
    halves = records[: len(records) // 2], records[len(records) // 2 :]
    return [found for half in halves for found in poison_among(database, work, half)]


def reason_for(error: Exception) -> str:
    if isinstance(error, BadRecord):
        return str(error)
    logger.error("A record could not be processed, and is now a dead letter.", exc_info=error)
    return f"{type(error).__name__}: {error}"
