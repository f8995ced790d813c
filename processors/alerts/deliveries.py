"""Alerts that the webhook has yet to accept."""

from collections.abc import Callable

from sqlalchemy import Connection, delete, select, update

from .. import times
from ..database.bulk import upsert
from ..database.engine import Database
from ..database.schema import alerts, webhook_deliveries
from ..times import SECOND

GIVE_UP_AFTER = times.DAY
_FIRST_WAIT = 2 * SECOND
_LONGEST_WAIT = 600 * SECOND
_CLAIM = 60 * SECOND
"""How long a sender has an alert to itself. If it dies, another then takes over."""
_delivery = webhook_deliveries.c


def add(db: Connection, alert_id: str) -> None:
    upsert(db, webhook_deliveries, [(alert_id, times.now(), 0, None, 0)])


def deliver(database: Database, send: Callable[[str, bytes], bool]) -> int:
    """Offer the alerts that are due to `send(id, json)`, oldest first, and count those it took.

    The first refusal ends the pass, so that a dead endpoint costs one timeout and not one each.
    """
    due = select(_delivery.alert_id, _delivery.failures).where(_delivery.due_at <= times.now())
    with database.read() as db:
        waiting = db.execute(due.order_by(_delivery.raised_at)).all()
    sent = 0
    for alert_id, failures in waiting:
        own = _delivery.alert_id == alert_id
        with database.write() as db:
            claim = update(webhook_deliveries).where(own, _delivery.due_at <= times.now())
            if not db.execute(claim.values(due_at=times.now() + _CLAIM)).rowcount:
                continue
            alert = db.scalars(select(alerts.c.alert).where(alerts.c.alert_id == alert_id)).one()
        accepted = send(alert_id, alert.encode())
        with database.write() as db:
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
