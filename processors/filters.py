"""The one filter that every query takes: as flags, as query parameters and as Python keywords."""

import re
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime
from typing import Any, Self

from ..models.errors import UserError

_STARS = re.compile(r"\s*(\d(?:\.\d+)?)\s*(?:[-–]\s*(\d(?:\.\d+)?)\s*)?")
_MOST_CHARACTERS, _MOST_CONDITIONS = 500, 100
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def _about(metavar: str, meaning: str) -> dict[str, str]:
    return {"metavar": metavar, "help": meaning}


@dataclass(frozen=True, slots=True)
class Filter:
    """Which reviews a query is about. A review must meet every condition that is given.

    >>> Filter(stars="1-2").star_range, Filter(where=["region=CA", "region=NY"]).field_values
    ((1.0, 2.0), {'region': ['CA', 'NY']})
    """

    category: str | None = field(
        default=None, metadata=_about("NAME", "Only reviews in this category.")
    )
    language: str | None = field(
        default=None, metadata=_about("CODE", "Only reviews in this language.")
    )
    product: list[str] | None = field(
        default=None, metadata=_about("ID", "Only reviews of this product. Repeat for more.")
    )
    since: str | None = field(
        default=None, metadata=_about("DATE", "Only reviews from this date on, as in 2025-03-21.")
    )
    until: str | None = field(
        default=None, metadata=_about("DATE", "Only reviews from before this date.")
    )
    stars: str | None = field(
        default=None, metadata=_about("1-2", "Only reviews rated in this range, ends included.")
    )
    where: list[str] | None = field(
        default=None,
        metadata=_about(
            "FIELD=VALUE", "Only reviews with this region, or this value in a field of extra."
        ),
    )
    matching: str | None = field(
        default=None, metadata=_about("WORDS", "Only reviews whose title or text has these words.")
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            given = getattr(self, each.name) or ()
            if _UNSTORABLE.search("".join(given)):
                raise UserError(f"{each.name} holds a character that no review can.")
        if len(self.matching or "") > _MOST_CHARACTERS:
            raise UserError(f"matching is longer than {_MOST_CHARACTERS} characters.")
        if len(self.where or ()) > _MOST_CONDITIONS:
            raise UserError(f"where is given more than {_MOST_CONDITIONS} times.")
        if self.matching is not None and not any(map(str.isalnum, self.matching)):
            raise UserError("matching has no letters or digits. Give it a word or two.")
        start, end = self.period
        if start and end and start > end:
            raise UserError(f"since is {self.since}, which is later than until, {self.until}.")
        _ = self.star_range, self.field_values

    @classmethod
    def from_keywords(cls, **given: Any) -> Self:
        """Build a filter from Python values: dates, numbers, a pair of stars, a `where` dict."""
        names = [each.name for each in fields(cls)]
        if unknown := sorted(given.keys() - set(names)):
            raise UserError(f"There is no filter {unknown[0]!r}. Choose from {', '.join(names)}.")
        typed: dict[str, Any] = {}
        for name, value in given.items():
            if value is None:
                continue
            if name == "where" and isinstance(value, dict):
                value = [
                    f"{key}={one}" for key, many in value.items() for one in _listed(many) or [""]
                ]
            if name in ("product", "where"):
                typed[name] = list(map(str, _listed(value)))
            elif name == "stars":
                typed[name] = "-".join(map(str, _listed(value)))
            else:
                typed[name] = value.isoformat() if isinstance(value, date) else str(value)
        return cls(**typed)

    @property
    def period(self) -> tuple[datetime | None, datetime | None]:
        """The times in `since` and `until`, in UTC."""
        return _moment("since", self.since), _moment("until", self.until)

    @property
    def star_range(self) -> tuple[float, float] | None:
        """The lowest and the highest rating that `stars` allows."""
        if self.stars is None:
            return None
        if found := _STARS.fullmatch(self.stars):
            low, high = float(found[1]), float(found[2] or found[1])
            if 1 <= low <= high <= 5:
                return low, high
        raise UserError(f"stars is {self.stars!r}. Give a range within 1-5, such as 1-2, or one.")

    @property
    def field_values(self) -> dict[str, list[str]]:
        """The values that each field may have. Of several for one field, any will do."""
        wanted: dict[str, list[str]] = {}
        for condition in self.where or ():
            name, equals, value = (part.strip() for part in condition.partition("="))
            if not (name and equals and value):
                raise UserError(f"where is {condition!r}. Write it as FIELD=VALUE.")
            wanted.setdefault(name.removeprefix("extra."), []).append(value)
        return wanted


def _moment(name: str, written: str | None) -> datetime | None:
    if written is None:
        return None
    try:
        found = datetime.fromisoformat(written.strip())
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UserError(f"{name} is {written!r}. Write a date like 2025-03-21.") from None


def _listed(value: Any) -> list[Any]:
    is_one = isinstance(value, str) or not hasattr(value, "__iter__")
    return [value] if is_one else list(value)
