"""Decode one record's bytes into a review or a deletion, and decide which id it has."""

from contextlib import suppress
from datetime import date, timedelta
from itertools import islice
from typing import Any

from ...processors.decoding import BadRecord, parse_object
from ...processors.decoding.dates import parse_date
from ...processors.decoding.limits import MAX_NAME_LENGTH
from ...processors.decoding.values import identifier
from ...processors.events import DEFAULT_CATEGORY, Review
from ..files.columns import flattened, normalised_name
from ..files.layout import Layout
from ..files.names import field_of, is_vague, ranks
from ..files.not_reviews import NotAReviewError
from ..files.options import RecordOptions
from ..files.record_layouts import MOST_FIELDS, RecordLayouts
from .envelopes import UNAVAILABLE, Contents, unwrap, with_variable_scale_decimals
from .keys import Key, identifier_or_none, read_key

_SHARED_FIELDS = {"product_id", "product_name", "user_id", "category", "region", "language"}
"""Many reviews have the same value in each of these, so none of them is a review's id."""
_DAYS_SINCE_1970 = range(7305, 32_874)
"""These days span 1990 to 2059. As a spreadsheet's day numbers, all would be too early."""
_SOFT_DELETIONS = ("deleted_at", "deletedAt", "deleted_on")


class RecordReader:
    """A decoder of single records, each read without regard to others. Threads may share it."""

    def __init__(self, options: RecordOptions) -> None:
        self._layouts = RecordLayouts(options)
        self._id_column = self._layouts.named("review_id")
        self.user_column = self._layouts.named("user_id")

    def read(self, value: bytes | None, key: bytes | None = None) -> Review:
        """Decode a record into a review, or raise `BadRecord`.

        A `value` of None is a tombstone. The review's id is empty if nothing gives it one.
        """
        contents = Contents({}, deleted=True) if value is None else unwrap(parse_object(value))
        row, deleted, subject = contents
        if deleted := deleted or _is_softly_deleted(row):
            row = row | {"deleted": True}
        row = with_variable_scale_decimals(row)
        layout = self._layouts.layout_of(row)
        fields = layout.renamed(row)
        review_id = self._id(layout, row, fields, key or (subject or "").encode(errors="replace"))
        try:
            layout.check(row)
        except NotAReviewError:
            # It may have counted until a moderator saw it.
            if not review_id:
                raise
            deleted = True
        if deleted:
            # A deleted row's other columns may be zeros, or missing.
            category = layout.category or identifier_or_none(fields.get("category"))
            review = Review(
                review_id=review_id, category=category or DEFAULT_CATEGORY, deleted=True
            )
        else:
            review = layout.finish(layout.decode(_from_connect(fields)), fields)
            review.review_id = review_id
        if review.deleted and not review_id:
            raise BadRecord("a deletion needs a review_id, or a key that names the review")
        return review

    def id_in(self, value: bytes) -> str | None:
        """Return the id of a record that could not be read, if it shows one."""
        with suppress(BadRecord):
            row = unwrap(parse_object(value)).row
            return identifier(self._layouts.layout_of(row).renamed(row).get("review_id"))
        return None

    def _id(self, layout: Layout, row: dict[str, Any], fields: dict[str, Any], key: bytes) -> str:
        """Choose the review's id from the record's key and the row's fields.

        A tombstone has only its key, so a key that is the row's own id is preferred.
        """
        try:
            own = identifier(fields.get("review_id")) or ""
            if not key or key == own.encode():
                return own
            return identifier(self._by_key(layout, flattened(row), own, read_key(key))) or ""
        except BadRecord as error:
            raise BadRecord(f"review_id {error}") from None

    def _by_key(self, layout: Layout, flat: dict[str, Any], own: str, key: Key) -> str | None:
        [column] = layout.columns.get("review_id") or ["review_id"]
        if id_column := self._id_column:
            named = (
                value
                for name, value in key.items()
                if normalised_name(name) in ("", normalised_name(id_column))
            )
            if own or "" not in key:
                return own or next(named, None)
        flat = {name[:MAX_NAME_LENGTH]: value for name, value in islice(flat.items(), MOST_FIELDS)}
        ids = {name: identifier_or_none(flat[name]) for name in flat if "review_id" in ranks(name)}
        if plain := key.get(""):
            if own and (column == "review_id" or not is_vague(column, "review_id")):
                return plain if column != "review_id" and plain in ids.values() else own
            return own if plain in _shared_values(layout, flat) else plain
        if named_ids := [name for name in key if "review_id" in ranks(name)]:
            if sure := [name for name in named_ids if not is_vague(name, "review_id")]:
                return key[sure[0]]
            if not own or key[named_ids[0]] in ids.values():
                return ":".join(key.values())
        is_shared = len(key) == 1 and (
            _SHARED_FIELDS & ranks(*key).keys() or _shared_values(layout, flat) & {*key.values()}
        )
        return own or (None if is_shared else ":".join(key.values()))


def _shared_values(layout: Layout, flat: dict[str, Any]) -> set[str | None]:
    mapped = {name for field in _SHARED_FIELDS for name in layout.columns.get(field, ())}
    return {
        identifier_or_none(value)
        for name, value in flat.items()
        if name in mapped or {field_of(name), field_of(name.rpartition(".")[2])} & _SHARED_FIELDS
    }


def _is_softly_deleted(row: dict[str, Any]) -> bool:
    """Tell whether a row has a time of deletion, as Rails, Laravel and others give it."""
    for name in _SOFT_DELETIONS:
        if name in row:
            with suppress(BadRecord):
                return parse_date(row[name]) is not None
    return False


def _from_connect(fields: dict[str, Any]) -> dict[str, Any]:
    """Convert the values that Kafka Connect writes in its own ways, such as dates as day counts."""
    if UNAVAILABLE in str(fields.get("text")) or fields.get("title") == UNAVAILABLE:
        raise BadRecord(
            "the update lacks the review's text; set the table's REPLICA IDENTITY to FULL"
        )
    for name in ("created_at", "updated_at"):
        if type(days := fields.get(name)) is int and days in _DAYS_SINCE_1970:
            fields = fields | {name: date(1970, 1, 1) + timedelta(days)}
    return fields
