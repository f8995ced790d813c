"""Alerts, and which of them are still open."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from ..alerts import records
from ..alerts.records import Alert, Kind
from ..alerts.subjects import Subject, decode_state
from ..store.interface import Collection, Store, pages
from .paging import cursor_at, entry_at

_SEARCHED = 400
"""How many alerts one page of a filtered list looks through."""


class AlertStatus(Alert, kw_only=True):
    open: bool
    """The reviews since have not yet shown the rate back at its usual level."""


class AlertPage(Struct):
    alerts: list[AlertStatus]
    """Newest first."""
    next: str | None
    """The cursor for the next page. A filtered page may be short and still have one."""


def alert_page(
    store: Store,
    *,
    category: str | None = None,
    product_id: str | None = None,
    kind: Kind | None = None,
    only_open: bool = False,
    cursor: str | None = None,
    limit: int = 50,
) -> AlertPage:
    size = max(limit, _SEARCHED) if kind or only_open or (category and product_id) else limit
    index = records.index_of(category, product_id)
    entries = store.entries(index, after=entry_at(cursor), limit=size + 1, descending=True)
    found = [
        (entry, alert)
        for entry, alert in zip(entries, _with_status(store, entries[:size]), strict=False)
        if kind in (None, alert.kind)
        and category in (None, alert.category)
        and (alert.open or not only_open)
    ]
    following: str | None
    if len(found) > limit:
        following = cursor_at(found[limit - 1][0])
    else:
        following = cursor_at(entries[size - 1]) if len(entries) > size else None
    return AlertPage([alert for _, alert in found[:limit]], following)


def all_alerts(store: Store) -> Iterator[AlertStatus]:
    """Oldest first."""
    for entries in pages(store, records.index_of()):
        yield from _with_status(store, entries)


def _with_status(store: Store, entries: list[str]) -> Iterator[AlertStatus]:
    alerts = records.load(store, entries)
    subjects = list(map(Subject.of, alerts))
    states = store.get(Collection.WATCHES, [subject.key for subject in subjects])
    counters = list({subject.trials for subject in subjects})
    trials = dict(zip(counters, store.counts(counters), strict=True))
    for alert, subject, state in zip(alerts, subjects, states, strict=True):
        judged = sum(trials[subject.trials].values())
        is_open = state is not None and decode_state(state).is_open(alert.id, judged)
        yield AlertStatus(**asdict(alert), open=is_open)
