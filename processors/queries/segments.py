"""List the regions and the values of extra fields that reviews can be filtered and compared by."""

from collections import Counter, defaultdict

import msgspec
from msgspec import Struct
from sqlalchemy import select

from ..database.schema import review_contents, stored_reviews
from ..database.tokens import as_typed, leaves
from .selection import Selection

_REVIEWS_READ = 10_000
_MOST_FIELDS, _MOST_VALUES, _LONGEST_VALUE = 20, 100, 80
_FEW_VALUES = 12
"""A field with more values than this, most of which occur once, holds ids or free text."""


class Segment(Struct):
    """A field that divides reviews into groups, with its values."""

    field: str
    values: list[str]
    """The commonest hundred, in alphabetical order."""


def segments(selection: Selection) -> list[Segment]:
    """List the fields of each corpus's latest reviews, the most often filled in first."""
    review, content = stored_reviews.c, review_contents.c
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for own in selection.with_copies().each():
        query = select(review.region, content.extra).where(content.review_key == review.key)
        query = query.where(*own.where()).order_by(review.sorted_at.desc())
        for region, extra in own.db.execute(query.limit(_REVIEWS_READ // len(selection.corpora))):
            fields = msgspec.json.decode(extra or "{}") | {"region": region}
            for field, value in leaves(fields):
                if 0 < len(typed := as_typed(value)) <= _LONGEST_VALUE and "=" not in field:
                    counts[field][typed] += 1
    shared = [
        field
        for field, own in counts.items()
        if len(own) <= _FEW_VALUES or 2 * len(own) <= own.total()
    ]
    shared.sort(key=lambda field: (field != "region", -counts[field].total(), field))
    return [
        Segment(field, sorted(value for value, _ in counts[field].most_common(_MOST_VALUES)))
        for field in shared[:_MOST_FIELDS]
    ]
