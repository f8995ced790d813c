"""Turn the fields that a sender wrote into a valid `Review`, or raise `BadRecord`."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from ..events import DEFAULT_CATEGORY, GivenSpan, Review, TaggedReview
from . import values
from .dates import parse_date
from .extra import storable_extra
from .limits import MAX_RECORD_BYTES, MAX_SPANS, TOO_DEEP, TOO_LONG, BadRecord
from .ratings import stars

OUTPUT_FIELDS = {"revision", *set(TaggedReview.__struct_fields__) - set(Review.__struct_fields__)}
"""These are ignored in a record that we have tagged, so that an export can be imported again."""


class BlankRecord(BadRecord):
    """A record that is well formed but says nothing. `review` holds its other fields."""

    def __init__(self, review: Review) -> None:
        super().__init__("the record has no text, title or rating")
        self.review = review


def _spans(value: object) -> list[GivenSpan] | None:
    if values.is_blank(value):
        return None
    try:
        listed = msgspec.json.decode(value) if isinstance(value, str) else value
        spans = msgspec.convert(listed, list[GivenSpan], strict=False)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise BadRecord('should be a list like [{"start": 4, "end": 16}]') from None
    if len(spans) > MAX_SPANS:
        raise BadRecord(f"has {len(spans):,} entries, and the limit is {MAX_SPANS:,}")
    return spans


READERS: dict[str, Callable[[Any], object]] = {
    "review_id": values.identifier,
    "product_id": values.name,
    "product_name": values.label,
    "user_id": values.user,
    "category": values.name,
    "rating": stars,
    "title": values.prose,
    "text": values.prose,
    "created_at": parse_date,
    "updated_at": parse_date,
    "region": values.label,
    "helpful_votes": values.votes,
    "language": values.label,
    "spans": _spans,
    "deleted": values.flag,
}
"""The fields that a sender may set, each with the function that parses it."""

_decode = msgspec.json.Decoder().decode


def decode_review(data: bytes, fallback_id: str) -> Review:
    """Decode one JSON record into a review, which takes `fallback_id` if it has no id."""
    return review_from(parse_object(data), fallback_id)


def parse_object(data: bytes) -> dict[str, Any]:
    """Parse a record as a JSON object, or raise `BadRecord` with the reason."""
    if len(data) > MAX_RECORD_BYTES:
        raise BadRecord(TOO_LONG)
    try:
        try:
            fields = _decode(data)
        except (ValueError, msgspec.DecodeError):
            # Slower, but it takes the lone surrogates and NaN that JavaScript and pandas write.
            fields = json.loads(data, strict=False)
    except RecursionError:
        raise BadRecord(TOO_DEEP) from None
    except UnicodeError:
        raise BadRecord("the record is not UTF-8") from None
    except ValueError as error:
        raise BadRecord(f"the record is not JSON ({error})") from None
    if not isinstance(fields, dict):
        raise BadRecord('the record should be a JSON object, like {"text": "…"}')
    return fields


def review_from(fields: Mapping[str, Any], fallback_id: str) -> Review:
    """Check and tidy a record that has our field names. With no `fallback_id`, the id may be ""."""
    known: dict[str, Any] = {"review_id": None, "category": None}
    others: dict[str, object] = {}
    try:
        for name, value in fields.items():
            if reader := READERS.get(name):
                known[name] = reader(value)
            elif name == "extra" and isinstance(value, Mapping):
                others.update(value)
            elif name not in OUTPUT_FIELDS or not fields.keys() & {"mentions", "refined_rating"}:
                others[name] = value
        name = "review_id"
        known[name] = known[name] or values.identifier(fallback_id) or fallback_id
    except BadRecord as error:
        raise BadRecord(f"{name} {error}") from None
    known["category"] = known["category"] or DEFAULT_CATEGORY
    review = Review(**known)
    if not (review.text or review.title or review.rating or review.deleted):
        raise BlankRecord(review)
    if review.spans:
        _check_spans(review.spans, len(review.text or ""))
    if others:
        review.extra = storable_extra(others)
    return review


def _check_spans(spans: list[GivenSpan], length: int) -> None:
    for number, span in enumerate(spans, 1):
        if not 0 <= span.start < span.end <= length:
            raise BadRecord(f"span {number} is empty or outside the text's {length:,} characters")
