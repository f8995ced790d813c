"""Parse dates in the many ways that they are written. A time with no zone is taken as UTC."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Literal

from .limits import FIRST_YEAR, LAST_YEAR, BadRecord, abbreviated
from .values import is_blank

DateOrder = Literal["dmy", "mdy", "ymd"]
FIRST_IN = {"dmy": "day", "mdy": "month", "ymd": "year"}

_CURE = "write it like 2025-03-21"
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NEVER = re.compile(r"0(?:\.0)?$|0000-00-00|0001-01-01|1970-01-01")
"""What databases write for a missing date."""
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?(?:[eE]\+?\d\d?)?")
_ALL_DIGITS = re.compile(r"(?<![\d:./-])(\d\d?)[-/. ] ?(\d\d?)[-/., ] ?(\d{4}|\d\d)(?![\d:])")
_USUAL = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)[., ]*(?: (\d\d?):(\d\d)(?::(\d\d))?(?: ?([AP])M)?(?: UTC)?)?",
    re.IGNORECASE,
)
"""What most files hold. dateutil would take longer over it than the tagger over the review."""
_EAST_ASIAN = re.compile(r"^(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?) ?[日일.]?")
_LEAD_IN = re.compile(r"^(?:reviewed|posted|written|date)\b(?:.* on\b|:)?", re.IGNORECASE)
_ZONE_NAME = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\([\w ]+\)$")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_ZONE_HOURS |= {"AEST": 10, "AEDT": 11, "UTC": 0, "GMT": 0, "Z": 0}


def parse_date(value: object, order: DateOrder | None = None) -> datetime | None:
    """Parse a date or a time into UTC, or return None for a blank.

    With no `order`, a date that could be either of two days is refused.

    >>> [str(parse_date(each))[:10] for each in (1741080600000, "4 March 2025", "21/03/2025 9:30")]
    ['2025-03-04', '2025-03-04', '2025-03-21']
    """
    try:
        found = _read(value, order)
    except (ValueError, ArithmeticError):
        raise BadRecord(f"{abbreviated(value)} is not a date; {_CURE}") from None
    if found is None:
        return None
    if not FIRST_YEAR <= found.year <= LAST_YEAR:
        if _NEVER.match(str(value)):
            return None
        raise BadRecord(
            f"{abbreviated(value)} is not between the years {FIRST_YEAR} and {LAST_YEAR}"
        )
    return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)


def numbers_in(text: str) -> tuple[str, ...]:
    """Return the three numbers of a date such as 04/03/2025, whose order depends on custom."""
    found = _ALL_DIGITS.search(text[:100])
    return found.groups() if found else ()


@lru_cache(4096)
def day_from(numbers: tuple[str, ...], order: DateOrder) -> date | None:
    """Read three numbers as a date in this order, or return None if there is no such day."""
    year, month, day = (numbers[order.index(part)] for part in "ymd")
    century = 0 if len(year) == 4 else 1900 if int(year) >= FIRST_YEAR % 100 else 2000
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def _read(value: object, order: DateOrder | None) -> datetime | None:
    if isinstance(value, str) and value[4:5] == "-":
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    if isinstance(value, date):
        return datetime.fromisoformat(value.isoformat())
    if not isinstance(value, str | int | float | None):
        raise ValueError
    text = " ".join(str(value).split())
    if is_blank(value) or _NEVER.match(text):
        return None
    if len(text) > 100:
        raise ValueError
    return _counted(text) if _NUMBER.fullmatch(text) else _written(text, order)


def _counted(text: str) -> datetime:
    """Parse a number as a compact date, a spreadsheet's day, or a Unix time in any unit.

    Its size tells which it is, since the range of years that we accept is so narrow.
    """
    if text.isdigit() and len(text) in (8, 14):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    number = float(text.replace(",", "."))
    if number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    while number > 1e11:
        number /= 1000
    return _UNIX_EPOCH + timedelta(seconds=number)


@lru_cache(4096)
def _written(text: str, order: DateOrder | None) -> datetime:
    plain = _EAST_ASIAN.sub(r"\1-\2-\3 ", _ZONE_NAME.sub("", _LEAD_IN.sub("", text)).strip())
    if numbers := numbers_in(plain):
        plain = _ALL_DIGITS.sub(_only_day(text, numbers, order).isoformat(), plain, count=1)
    if usual := _USUAL.fullmatch(plain):
        year, month, day, hour, minute, second = (int(part or 0) for part in usual.groups()[:6])
        if usual[7] and hour <= 12:
            hour = hour % 12 + 12 * (usual[7].upper() == "P")
        return datetime(year, month, day, hour, minute, second)
    return _parsed(plain)


def _parsed(text: str) -> datetime:
    """Parse a date with dateutil, and refuse one that lacks a year or a month.

    dateutil fills what is missing from a default, so a second default shows if anything is.
    """
    from dateutil.parser import parse

    found = parse(text, default=datetime(1904, 1, 1), tzinfos=_zone)
    if found.year == 1904:
        raise ValueError
    if found.month == 1 and parse(text, default=datetime(1904, 3, 1), tzinfos=_zone) != found:
        raise ValueError
    return found


def _only_day(text: str, numbers: tuple[str, ...], order: DateOrder | None) -> date:
    """Return the one day that these numbers can mean, and refuse them if they can mean two."""
    orders: list[DateOrder] = [order] if order else ["dmy", "mdy"]
    days = {day for each in orders if (day := day_from(numbers, each))}
    if len(days) > 1:
        raise BadRecord(f"{abbreviated(text)} could be day first or month first; {_CURE}")
    if not days and order:
        raise BadRecord(f"{abbreviated(text)} is not a date with the {FIRST_IN[order]} first")
    if not days:
        raise ValueError
    return days.pop()


def _zone(name: str | None, offset: int | None) -> timezone:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONE_HOURS:
        raise ValueError
    return timezone(timedelta(hours=_ZONE_HOURS[name or "UTC"]))
