"""List alerts with their present status, and the complaints behind each one."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, func, select, tuple_

from ...models.errors import UserError
from .. import corpora, times
from ..alerts import detectors, records
from ..alerts.detectors import LAPSES_AFTER, Subject
from ..alerts.records import Alert, Kind
from ..database.bulk import among
from ..database.engine import Database
from ..database.schema import alert_reviews, alerts, stored_reviews
from ..reviews import Condition
from . import AlertStatus
from .reviews import ReviewPage, cursor_at, place_at, review_page
from .selection import Selection

_NEVER_OPEN_AFTER = 3 * 365 * times.DAY
"""By the clock. An alert this old has lapsed, even if no later review was ever stored."""
_alert, _listed, _review = alerts.c, alert_reviews.c, stored_reviews.c
_COMPLAINTS = alert_reviews.join(stored_reviews, _review.review_id == _listed.review_id)


class AlertRow(Alert, kw_only=True):
    """An alert, with what has become of it since it was raised."""

    status: AlertStatus
    open: bool
    """Its status is "open", so it still wants attention."""
    complaints: int
    """How many reviews have made its complaint so far, those after `at` included."""
    last_complaint_at: datetime


class AlertPage(Struct):
    """One page of alerts."""

    alerts: list[AlertRow]
    """Newest first."""
    next: str | None
    """The cursor for the next page, if there are more."""


class AlertChange(Struct):
    """What the stream of events says when an alert is raised, or its status changes."""

    id: str
    status: AlertStatus | Literal["withdrawn"]


def all_alerts(
    selection: Selection, *, kind: Kind | None = None, status: AlertStatus | None = None
) -> list[AlertRow]:
    """List the selected alerts, oldest first."""
    if status not in (None, *(choices := get_args(AlertStatus))):
        raise UserError(f"status is {status!r}. Choose from {', '.join(choices)}.")
    found = _rows(selection.db, records.load(selection.db, *_conditions(selection, kind)))
    return [row for row in found if status in (None, row.status)]


def alert_page(
    selection: Selection,
    *,
    kind: Kind | None = None,
    status: AlertStatus | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> AlertPage:
    """List one page of the selected alerts, newest first."""
    db, conditions = selection.db, _conditions(selection, kind)
    if before := place_at(cursor):
        conditions.append(tuple_(_alert.at, _alert.alert_id) < before)
    if not status:
        newest = select(_alert.alert_id).where(*conditions).limit(limit + 1)
        newest = newest.order_by(_alert.at.desc(), _alert.alert_id.desc())
        conditions = [_alert.alert_id.in_(newest.correlate(None))]
    rows = _rows(db, records.load(db, *conditions))
    found = [row for row in reversed(rows) if status in (None, row.status)]
    page = found[:limit]
    following = cursor_at(times.to_micros(page[-1].at), page[-1].id) if found[limit:] else None
    return AlertPage(page, following)


def one_alert(db: Connection, alert_id: str) -> AlertRow:
    """Load one alert with its present status, or raise `NotFoundError`."""
    return _rows(db, [records.one(db, alert_id)])[0]


def acknowledge(database: Database, alert_ids: Sequence[str]) -> list[AlertRow]:
    """Mark these alerts as handled, and return them. If one is unknown, none is marked."""
    with database.write() as db:
        for alert_id in alert_ids:
            records.acknowledge(db, alert_id)
        return [one_alert(db, alert_id) for alert_id in alert_ids]


def complaint_page(
    selection: Selection, alert_id: str, *, cursor: str | None = None, limit: int = 20
) -> ReviewPage:
    """List one page of the selected reviews that make an alert's complaint, newest first."""
    records.one(selection.db, alert_id)
    keys = select(_review.key).select_from(_COMPLAINTS).where(_listed.alert_id == alert_id)
    own = among(selection.db, _review.key, selection.db.scalars(keys))
    return review_page(selection.with_copies().narrowed(own), cursor=cursor, limit=limit)


def statuses(db: Connection) -> dict[str, AlertStatus]:
    """Give the status of every alert, by its id."""
    return {row.id: row.status for row in _rows(db, records.load(db))}


def changes(before: dict[str, AlertStatus], after: dict[str, AlertStatus]) -> list[AlertChange]:
    """Say how two results of `statuses` differ."""
    withdrawn = [AlertChange(at, "withdrawn") for at in before if at not in after]
    return withdrawn + [AlertChange(at, now) for at, now in after.items() if before.get(at) != now]


def _conditions(selection: Selection, kind: Kind | None) -> list[Condition]:
    """Build the conditions on alerts. An alert is selected if one of its complaints is."""
    db = selection.db
    conditions: list[Condition] = [_alert.corpus_key.in_([c.key for c in selection.corpora])]
    if selection.products is not None or selection.conditions:
        kept = select(_listed.alert_id).select_from(_COMPLAINTS).where(*selection.conditions)
        if selection.products is not None:
            kept = kept.where(among(db, func.coalesce(_review.product_id, ""), selection.products))
        conditions.append(_alert.alert_id.in_(kept))
    if kind:
        conditions.append(_alert.kind == kind)
    return conditions


def _rows(db: Connection, found: list[tuple[int, Alert]]) -> list[AlertRow]:
    """Add to each alert its present status and its number of complaints."""
    if not found:
        return []
    counting = select(_listed.alert_id, func.count(), func.max(_review.sorted_at))
    counting = counting.select_from(_COMPLAINTS).group_by(_listed.alert_id)
    counting = counting.where(among(db, _listed.alert_id, [alert.id for _, alert in found]))
    counted = {alert_id: (count, last) for alert_id, count, last in db.execute(counting)}
    lapsed_before = max(_latest_review_time(db) - LAPSES_AFTER, times.now() - _NEVER_OPEN_AFTER)
    ongoing, rows = _ongoing(db, found), []
    for _, alert in found:
        raised = times.to_micros(alert.at)
        complaints, last = counted.get(alert.id, (0, raised))
        status: AlertStatus = "open"
        if alert.acknowledged_at:
            status = "acknowledged"
        elif alert.id not in ongoing:
            status = "recovered"
        elif raised < lapsed_before:
            status = "lapsed"
        rows.append(
            AlertRow(
                **asdict(alert),
                status=status,
                open=status == "open",
                complaints=complaints,
                last_complaint_at=times.from_micros(last),
            )
        )
    return rows


def _ongoing(db: Connection, found: list[tuple[int, Alert]]) -> set[str]:
    """Find the ids of the alerts whose detectors have yet to see the usual rate again."""
    subjects: dict[int, set[Subject]] = defaultdict(set)
    for corpus_key, alert in found:
        subjects[corpus_key].add(Subject.of(alert))
    ongoing: set[str] = set()
    for corpus_key, own in subjects.items():
        trials = detectors.load_trials(db, corpus_key, (subject.product or "" for subject in own))
        for subject, state in detectors.load(db, corpus_key, own).items():
            if tested := trials.get(subject.product):
                ongoing.update(state.ongoing_alerts(tested.reviews))
    return ongoing


def _latest_review_time(db: Connection) -> int:
    """Alerts age by the shop's reviews, so that a recent export reads as it did at its end."""
    dated = select(_review.sorted_at).where(
        _review.corpus_key == corpora.KEY,
        _review.sorted_at <= times.now(),
        _review.created_at.is_not(None),
    )
    # The index of times is by corpus, so each corpus's latest is looked up by itself.
    latest = dated.order_by(_review.sorted_at.desc()).limit(1).correlate(corpora.KEY.table)
    return db.scalar(select(func.max(latest.scalar_subquery())).select_from(corpora.KEY.table)) or 0
