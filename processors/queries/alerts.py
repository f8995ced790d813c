"""Alerts, and which of them are still open."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import select, tuple_

from .. import times
from ..alerts import detectors, records
from ..alerts.detectors import Subject
from ..alerts.records import Alert, Kind
from ..database.bulk import among
from ..database.schema import alert_reviews, alerts, stored_reviews
from ..reviews import Cursor
from .paging import cursor_at, place_at
from .selection import Selection

_AT_ONCE = 500


class AlertStatus(Alert, kw_only=True):
    open: bool
    """The reviews since have not yet shown the rate back at its usual level."""


class AlertPage(Struct):
    alerts: list[AlertStatus]
    """Newest first."""
    next: str | None
    """The cursor for the next page, if there are more."""


def alert_page(
    selection: Selection,
    *,
    kind: Kind | None = None,
    only_open: bool = False,
    cursor: str | None = None,
    limit: int = 50,
) -> AlertPage:
    listed = _newest_first(selection, kind, place_at(cursor))
    found = list(islice((each for each in listed if each.open or not only_open), limit + 1))
    page = found[:limit]
    following = cursor_at(times.to_micros(page[-1].at), page[-1].id) if found[limit:] else None
    return AlertPage(page, following)


def all_alerts(selection: Selection) -> list[AlertStatus]:
    """Oldest first."""
    return list(_newest_first(selection, None, None))[::-1]


def _newest_first(
    selection: Selection, kind: Kind | None, before: Cursor | None
) -> Iterator[AlertStatus]:
    """Conditions on reviews keep the alerts that cite a review which meets them."""
    db, column = selection.db, alerts.c
    query = select(column.at, column.alert_id, column.corpus_key, column.alert)
    query = query.where(column.corpus_key.in_([corpus.key for corpus in selection.corpora]))
    if selection.products is not None:
        query = query.where(among(db, column.product_id, selection.products))
    if selection.conditions:
        kept = select(stored_reviews.c.key).where(
            stored_reviews.c.review_id == alert_reviews.c.review_id, *selection.conditions
        )
        query = query.where(
            column.alert_id.in_(select(alert_reviews.c.alert_id).where(kept.exists()))
        )
    if kind:
        query = query.where(column.kind == kind)
    query = query.order_by(column.at.desc(), column.alert_id.desc()).limit(_AT_ONCE)
    while True:
        page = query.where(tuple_(column.at, column.alert_id) < before) if before else query
        rows = db.execute(page).all()
        yield from _with_status(selection, [(row[2], records.decode(row[3])) for row in rows])
        if len(rows) < _AT_ONCE:
            return
        before = rows[-1].at, rows[-1].alert_id


def _with_status(selection: Selection, found: list[tuple[int, Alert]]) -> Iterator[AlertStatus]:
    subjects: dict[int, set[Subject]] = defaultdict(set)
    for corpus_key, alert in found:
        subjects[corpus_key].add(Subject.of(alert))
    db = selection.db
    known = {key: detectors.load(db, key, own) for key, own in subjects.items()}
    trials = {
        key: detectors.load_trials(db, key, (subject.product or "" for subject in own))
        for key, own in subjects.items()
    }
    for corpus_key, alert in found:
        subject = Subject.of(alert)
        detector, tested = known[corpus_key].get(subject), trials[corpus_key].get(subject.product)
        is_open = bool(detector and tested and detector.is_open(alert.id, tested.reviews))
        yield AlertStatus(**asdict(alert), open=is_open)
