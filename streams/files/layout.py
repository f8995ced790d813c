"""Convert one file's rows to reviews, once its columns and conventions are known."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ...models.text.detection import settle_language
from ...processors.decoding import BadRecord, parse_object, review_from
from ...processors.decoding.dates import DateOrder, parse_date
from ...processors.decoding.limits import abbreviated
from ...processors.decoding.pseudonyms import pseudonym
from ...processors.decoding.ratings import STARS, parse_rating, stars
from ...processors.decoding.values import identifier, is_blank, prose, replace_unstorable, user
from ...processors.events import Review
from .catalogue import Catalogue
from .columns import Columns, flattened
from .conventions import Authors
from .evidence import is_rounded
from .identity import Occurrences, content_id
from .name_words import side_of
from .not_reviews import Check

_BLANK_LINES = re.compile(r"\n\s*\n")


@dataclass
class Layout:
    """The columns and conventions by which a file's rows, or one record, become reviews."""

    columns: Columns
    category: str | None = None
    catalogue: Catalogue | None = None
    scale: int = STARS
    date_order: DateOrder | None = None
    source: str | None = None
    lowest: int | None = None
    """This is the rating that means one star, if ratings are not in proportion to the scale."""
    zero_is_unrated: bool = False
    language: str | None = None
    """This is most reviews' language, unless that is English. Short reviews are given it."""
    found_sides: Sequence[str] = ()
    """These are the columns of pros and cons that the user did not name."""
    authors: Authors | None = None
    """This is set if the column of users holds names or addresses instead of ids."""
    checks: Sequence[tuple[str, Check]] = ()

    def __post_init__(self) -> None:
        self._renamed = {to: names for to, names in self.columns.items() if names != [to]}
        self._nested = any("." in name for names in self._renamed.values() for name in names)
        self._sides = [side_of(name) for name in self.columns.get("text", [])]

    def review(self, row: dict[str, Any], seen: Occurrences, fallback_id: str = "") -> Review:
        """Convert a row to a review, or raise `BadRecord`.

        A row with no id takes `fallback_id`, or else an id made from its content.
        """
        self.check(row)
        fields = self.renamed(row)
        review = self.decode(fields)
        if not review.review_id:
            if review.deleted:
                raise BadRecord("a deletion needs a review_id")
            review.review_id = fallback_id or content_id(
                self._without_headings(review, row), self.category, seen
            )
        return self.finish(review, fields)

    def check(self, row: dict[str, Any]) -> None:
        """Refuse a row that is spam, a reply or the like."""
        if self.checks:
            flat = flattened(row) if any(name not in row for name, _ in self.checks) else row
            for name, check in self.checks:
                check(flat.get(name))

    def renamed(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Rename a row's columns to our fields.

        An unused column with a field's name goes in `extra`.
        """
        if not self._renamed:
            return fields
        rest = flattened(fields) if self._nested else dict(fields)
        ours = {to: self._value(to, names, rest) for to, names in self._renamed.items()}
        for names in self._renamed.values():
            for name in names:
                if self.columns.get(name) != [name]:
                    rest.pop(name, None)
        if passed_over := {name: rest.pop(name) for name in ours if name in rest}:
            rest["extra"] = _extra(rest.get("extra")) | passed_over
        return rest | ours

    def decode(self, renamed: dict[str, Any]) -> Review:
        """Decode a renamed row into the review as it was sent. Its id is empty if it has none."""
        review = review_from(self._converted(renamed), "")
        for value in (review.review_id, review.product_id, review.user_id):
            if value and "+" in value and is_rounded(value):
                raise BadRecord(f"the id {abbreviated(value)} was rounded by a spreadsheet")
        return review

    def finish(self, review: Review, renamed: dict[str, Any]) -> Review:
        """Apply the catalogue, category and language, which must not affect a content id."""
        # Stored content ids were made with the pseudonym of any name.
        if self.authors and not self.authors.identifies(user(renamed.get("user_id")) or ""):
            review.user_id = None
        if self.catalogue:
            self.catalogue.apply(review)
        review.category = self.category or review.category
        if self.language and not review.language:
            review.language = settle_language(review.words, self.language)
        return review

    def _value(self, field: str, names: list[str], row: dict[str, Any]) -> Any:
        if field != "text" or (len(names) == 1 and not self._sides[0]):
            return row.get(names[0]) if names else None
        parts = [(side, row.get(name)) for name, side in zip(names, self._sides, strict=True)]
        text = _joined([value for side, value in parts if not side])
        # The tagger favours the heading's polarity for what follows, up to the next blank line.
        lists = [f"{side}:\n{items}" for side, value in parts if side and (items := _items(value))]
        return "\n\n".join([text, *lists] if text else lists) or None

    def _without_headings(self, review: Review, row: dict[str, Any]) -> Review:
        """Return the review as stored content ids saw it, without headed pros and cons."""
        if not any(self._sides):
            return review
        flat = flattened(row) if self._nested else row
        cells = [flat.get(name) for name in self.columns["text"] if name not in self.found_sides]
        plain = _joined([cell for cell in cells if not isinstance(cell, list)])
        return replace(review, text=plain) if plain else review

    def _converted(self, fields: dict[str, Any]) -> dict[str, Any]:
        converted: dict[str, Any] = {}
        try:
            rescaled = self.scale != STARS or self.lowest is not None
            if (rescaled or self.zero_is_unrated) and (name := "rating") in fields:
                unrated = self.zero_is_unrated and parse_rating(fields[name]) == (0, None)
                converted[name] = None if unrated else stars(fields[name], self.scale, self.lowest)
            for name in ("created_at", "updated_at") if self.date_order else ():
                converted[name] = parse_date(fields.get(name), self.date_order)
            if self.source and (own_id := identifier(fields.get(name := "review_id"))):
                converted[name] = f"{self.source}:{own_id}"
            if self.authors and (person := user(fields.get(name := "user_id"))):
                converted[name] = pseudonym(person)
        except BadRecord as error:
            raise BadRecord(f"{name} {error}") from None
        if isinstance(fields.get("extra"), str):
            converted["extra"] = _extra(fields["extra"])
        return fields | converted if converted else fields


def _joined(values: list[Any]) -> str:
    try:
        return "\n".join(filter(None, map(prose, values)))
    except BadRecord as error:
        raise BadRecord(f"text {error}") from None


def _items(side: object) -> str:
    """Format a list of pros or of cons with one item on each line."""
    items = [item for item in (side if isinstance(side, list) else [side]) if not is_blank(item)]
    return _BLANK_LINES.sub("\n", _joined(items)).strip()


def _extra(value: object) -> dict[str, Any]:
    """Convert a value to the `extra` mapping. Our CSV and Parquet exports hold it as JSON."""
    if isinstance(value, str) and value.startswith("{"):
        return parse_object(replace_unstorable(value).encode())
    return value if isinstance(value, dict) else {"extra": value}
