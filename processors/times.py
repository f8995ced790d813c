"""Times as the database holds them: whole microseconds since 1970, and weeks numbered from then."""

import time
from datetime import UTC, date, datetime, timedelta

SECOND = 1_000_000
DAY = 86_400 * SECOND
WEEK = 7 * DAY
FIRST_MONDAY = -3 * DAY
"""The first of January 1970 was a Thursday."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    """Return the present time, in microseconds since 1970."""
    return time.time_ns() // 1000


def to_micros(moment: datetime) -> int:
    """Convert a time that has a zone to microseconds since 1970."""
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    """Convert microseconds since 1970 to a time in UTC."""
    return _EPOCH + micros * _MICROSECOND


def week_of(micros: int) -> int:
    """Return the number of the week that a time is in. Weeks start on Monday, in UTC."""
    return (micros - FIRST_MONDAY) // WEEK


def monday_of(week: int) -> date:
    """Return the first day of a numbered week, in UTC.

    >>> str(monday_of(week_of(to_micros(datetime(2026, 3, 1, 23, 59, tzinfo=UTC)))))
    '2026-02-23'
    """
    return from_micros(FIRST_MONDAY + week * WEEK).date()


def calendar_period(day: date, months: int) -> tuple[date, date]:
    """Return the first day of the month, quarter or year that holds a day, and that of the next.

    >>> [str(each) for each in calendar_period(date(2024, 11, 5), months=3)]
    ['2024-10-01', '2025-01-01']
    """
    first = (day.year * 12 + day.month - 1) // months * months
    since, until = (date(month // 12, month % 12 + 1, 1) for month in (first, first + months))
    return since, until
