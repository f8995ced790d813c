"""How a review is written in an index: its time in twelve digits, then its id."""

from datetime import UTC, date, datetime, time
from functools import lru_cache

from ..models.tagger.reading import Polarity
from .events import TaggedReview
from .store.interface import SEPARATOR

SIGNS: dict[Polarity, str] = {"positive": "+", "neutral": "=", "negative": "-"}
WITHIN = "\x1e"
"""Joins an aspect's id to the name of a sub-aspect."""
_SECONDS_BEFORE_1970 = 62_135_596_800
_SECONDS_A_WEEK = 7 * 24 * 3600
_TIME_DIGITS = 12


def stamp(seconds_since_1970: float) -> str:
    """Counts from the year 1, so that every date sorts as text."""
    return str(int(seconds_since_1970) + _SECONDS_BEFORE_1970).zfill(_TIME_DIGITS)


def entry_of(review: TaggedReview) -> str:
    """Sorts by the review's own time or, if it has none, by its arrival."""
    assert review.revision
    seconds = review.created_at.timestamp() if review.created_at else review.revision.received / 1e3
    return stamp(seconds) + review.review_id


def id_in(entry: str) -> str:
    return entry[_TIME_DIGITS:]


def monday_of(entry: str) -> str:
    """The first day of the entry's week, in UTC.

    >>> monday_of(stamp(datetime(2026, 3, 1, 23, 59, tzinfo=UTC).timestamp()))
    '2026-02-23'
    """
    return _monday(int(entry[:_TIME_DIGITS]) // _SECONDS_A_WEEK)


@lru_cache(4096)
def _monday(week: int) -> str:
    return date.fromordinal(min(max(7 * week + 1, 1), date.max.toordinal())).isoformat()


def week_bounds(day: date) -> tuple[str, str]:
    """The entries of the week that holds `day` lie between these two."""
    midnight = datetime.combine(day, time(), UTC).timestamp()
    start = midnight - day.weekday() * 24 * 3600
    return stamp(start), stamp(start + _SECONDS_A_WEEK)


def sub_aspect_id(aspect_id: str | None, name: str) -> str:
    return f"{aspect_id}{WITHIN}{name}"


def digest(entry: str, rating: float | None, verdicts: dict[str, Polarity]) -> str:
    r"""An entry with enough of its review to filter and regress on, without loading the review.

    >>> digest("063907919940r1", 4.0, {"a7": "positive"}).split("\x1f")
    ['063907919940r1', '4', '+a7', '']
    """
    signed = [SIGNS[polarity] + subject for subject, polarity in verdicts.items()]
    return SEPARATOR.join([entry, "" if rating is None else f"{rating:g}", *signed, ""])
