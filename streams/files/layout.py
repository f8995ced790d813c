"""How one file's rows become reviews, once its columns and conventions are known."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...processors.decoding import BadRecord, parse_object, review_from
from ...processors.decoding.dates import DateOrder, moment
from ...processors.decoding.pseudonyms import pseudonym
from ...processors.decoding.ratings import STARS, stars, written_rating
from ...processors.decoding.values import identifier, mend, prose, user
from ...processors.events import Review
from .catalogue import Catalogue
from .columns import Columns, flattened
from .conventions import Authors
from .identity import Occurrences, content_id
from .not_reviews import Check


@dataclass
class Layout:
    columns: Columns
    category: str | None = None
    catalogue: Catalogue | None = None
    scale: int = STARS
    date_order: DateOrder | None = None
    source: str | None = None
    zero_is_unrated: bool = False
    authors: Authors | None = None
    """Set if the column of users is not one of ids."""
    checks: Sequence[tuple[str, Check]] = ()
    _renamed: Columns = field(init=False)

    def __post_init__(self) -> None:
        self._renamed = {to: names for to, names in self.columns.items() if names != [to]}

    def review(self, fields: dict[str, Any], seen: Occurrences, fallback_id: str = "") -> Review:
        """A row with no id takes `fallback_id`, or else an id made from its content."""
        for name, check in self.checks:
            check(fields.get(name))
        fields = self.renamed(fields)
        review = review_from(self._converted(fields), "")
        if not review.review_id:
            if review.deleted:
                raise BadRecord("a deletion needs a review_id")
            review.review_id = fallback_id or content_id(review, self.category, seen)
        # Only now, because stored content ids were made with the pseudonym of any name.
        if self.authors and not self.authors.identifies(user(fields.get("user_id")) or ""):
            review.user_id = None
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
            if self.source and (own_id := identifier(fields.get(name := "review_id"))):
                converted[name] = f"{self.source}:{own_id}"
            if self.authors and (person := user(fields.get(name := "user_id"))):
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
