"""Find the records that make a stage fail, so that the rest of their batch can be stored."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection

from ...models.errors import UserError
from ...processors.database.engine import Database
from ...processors.decoding import BadRecord
from ...processors.positions import OvertakenError

log = logging.getLogger(__name__)
_BAD_STATEMENT = "42"
"""This is PostgreSQL's class of errors for a missing table or column."""
T = TypeVar("T")
Work = Callable[[Sequence[T]], Callable[[Connection], object]]
"""A stage's work does what it can outside a transaction, and returns the part that writes."""


class _RollBackError(Exception):
    pass


def is_a_records_fault(error: Exception) -> bool:
    """Tell whether an error was caused by a record, which should then become a dead letter.

    An unreachable server or a wrong setting is not a record's fault. Nor are tables that differ
    from what this release expects, as after another release has upgraded them.
    """
    if str(getattr(getattr(error, "orig", error), "sqlstate", None)).startswith(_BAD_STATEMENT):
        return False
    return isinstance(error, BadRecord) or not isinstance(error, UserError | OvertakenError)


def poison_among(database: Database, work: Work[T], records: Sequence[T]) -> list[tuple[T, str]]:
    """Bisect a batch to find each record that fails, with the reason. Nothing is committed."""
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
    """Word an error as a dead letter's reason, and log its traceback if it was unexpected."""
    if isinstance(error, BadRecord):
        return str(error)
    log.error("A record could not be processed, and is now a dead letter.", exc_info=error)
    return f"{type(error).__name__}: {error}"
