"""How one file's rows become reviews, once its columns and conventions are known."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...processors.decoding import BadRecord, parse_object, review_from
from ...processors.decoding.dates import DateOrder, moment
from ...processors.decoding.ratings import STARS, stars, written_rating
from ...processors.decoding.values import mend, prose, user
from ...processors.events import Review
from ...processors.people.pseudonyms import pseudonym
from .catalogue import Catalogue
from .columns import Columns, flattened
from .identity import Occurrences, content_id
from .not_reviews import Check


@dataclass
class Layout:
    columns: Columns
    category: str | None = None
    catalogue: Catalogue | None = None
    scale: int = STARS
    date_order: DateOrder | None = None
    zero_is_unrated: bool = False
    names_users: bool = False
    """Whether the column of users holds names or e-mail addresses."""
    checks: Sequence[tuple[str, Check]] = ()
    _renamed: Columns = field(init=False)

    def __post_init__(self) -> None:
        self._renamed = {to: names for to, names in self.columns.items() if names != [to]}

    def review(self, fields: dict[str, Any], seen: Occurrences) -> Review:
        for name, check in self.checks:
            check(fields.get(name))
        review = review_from(self._converted(self.renamed(fields)), "")
        if not review.review_id:
            if review.deleted:
                raise BadRecord("a deletion needs a review_id")
            review.review_id = content_id(review, self.category, seen)
        if self.catalogue:
            self.catalogue.apply(review)
        review.category = self.category or review.category
        return review

    def renamed(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The row under our own names. A column that has one but was passed over is extra."""
        if not self._renamed:
            return fields
        nested = any("." in name for names in self._renamed.values() for name in names)
        rest = flattened(fields) if nested else dict(fields)
        ours = {to: [rest.get(name) for name in names] for to, names in self._renamed.items()}
        for names in self._renamed.values():
            for name in names:
                if self.columns.get(name) != [name]:
                    rest.pop(name, None)
        if passed_over := {name: rest.pop(name) for name in ours if name in rest}:
            rest["extra"] = _extra(rest.get("extra")) | passed_over
        return rest | {to: _joined(values) for to, values in ours.items()}

    def _converted(self, fields: dict[str, Any]) -> dict[str, Any]:
        converted: dict[str, Any] = {}
        try:
            if (self.scale != STARS or self.zero_is_unrated) and (name := "rating") in fields:
                unrated = self.zero_is_unrated and written_rating(fields[name]) == (0, None)
                converted[name] = None if unrated else stars(fields[name], self.scale)
            for name in ("created_at", "updated_at") if self.date_order else ():
                converted[name] = moment(fields.get(name), self.date_order)
            if self.names_users and (person := user(fields.get(name := "user_id"))):
                converted[name] = pseudonym(person)
        except BadRecord as error:
            raise BadRecord(f"{name} {error}") from None
        if isinstance(fields.get("extra"), str):
            converted["extra"] = _extra(fields["extra"])
        return fields | converted if converted else fields


def _joined(values: list[Any]) -> Any:
    if len(values) == 1:
        return values[0]
    return "\n".join(filter(None, map(prose, values))) or None


def _extra(value: object) -> dict[str, Any]:
    """Our own CSV and Parquet exports hold it as JSON."""
    if isinstance(value, str) and value.startswith("{"):
        return parse_object(mend(value).encode())
    return value if isinstance(value, dict) else {"extra": value}
