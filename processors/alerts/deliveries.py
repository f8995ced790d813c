"""The queue of alerts that the webhook has yet to accept, and when each is tried again."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from .. import times
from ..database import properties
from ..database.bulk import upsert
from ..database.engine import Database
from ..database.schema import webhook_deliveries
from ..times import SECOND
from . import records
from .records import Alert

GIVE_UP_AFTER = times.DAY
_FIRST_WAIT = 2 * SECOND
_LONGEST_WAIT = 600 * SECOND
_CLAIM = 60 * SECOND
"""How long a sender has an alert to itself. If it dies, another then takes over."""
_PAUSED_UNTIL = "webhook paused until"
"""The property that holds the time before which the receiver asked to be sent nothing."""
_delivery = webhook_deliveries.c


class Reply(NamedTuple):
    """What the receiver made of an alert."""

    accepted: bool
    retry_after: int = 0
    """How many microseconds it asks us to wait before we send it anything more."""


def add(db: Connection, alert_id: str) -> None:
    """Queue an alert, to be sent at once."""
    upsert(db, webhook_deliveries, [(alert_id, times.now(), 0, None, 0)])


def deliver(database: Database, send: Callable[[Alert], Reply]) -> int:
    """Offer the alerts that are due to `send`, oldest first, and count those that it accepts.

    The first refusal ends the pass, so that a dead endpoint costs one timeout and not one each.
    """
    due = select(_delivery.alert_id, _delivery.failures).where(_delivery.due_at <= times.now())
    with database.read() as db:
        waiting = db.execute(due.order_by(_delivery.raised_at)).all()
        if not waiting or properties.get(db, _PAUSED_UNTIL, 0) > times.now():
            return 0
    sent = 0
    for alert_id, failures in waiting:
        own = _delivery.alert_id == alert_id
        with database.write() as db:
            claim = update(webhook_deliveries).where(own, _delivery.due_at <= times.now())
            if not db.execute(claim.values(due_at=times.now() + _CLAIM)).rowcount:
                continue
            _, alert = records.one(db, alert_id)
        accepted, retry_after = send(alert)
        with database.write() as db:
            if retry_after > 0:
                properties.put(db, _PAUSED_UNTIL, times.now() + min(retry_after, GIVE_UP_AFTER))
            if accepted:
                db.execute(delete(webhook_deliveries).where(own))
            else:
                retry_at = times.now() + min(_FIRST_WAIT * 2**failures, _LONGEST_WAIT)
                later = update(webhook_deliveries).values(due_at=retry_at, failures=failures + 1)
                db.execute(later.where(own))
        if not accepted:
            break
        sent += 1
    return sent


def expire(database: Database, now: int) -> list[str]:
    """Give up on the alerts that have waited too long, and return their ids.

    The wait starts when a sender first sees an alert, so that a sender's absence loses none.
    """
    unseen, overdue = _delivery.deadline.is_(None), _delivery.deadline < now
    with database.read() as db:
        if db.scalar(select(_delivery.alert_id).where(unseen | overdue).limit(1)) is None:
            return []
    with database.write() as db:
        db.execute(update(webhook_deliveries).where(unseen).values(deadline=now + GIVE_UP_AFTER))
        expired = list(db.scalars(select(_delivery.alert_id).where(overdue)))
        db.execute(delete(webhook_deliveries).where(overdue))
    return expired
