"""Export a matrix that marks which opinions each review holds."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, defstruct

from ...models.quoting import printable
from ..ingest.verdicts import polarities_on
from ..lexicons import aspects_of
from .reviews import all_reviews
from .selection import Selection

_LEADING: list[tuple[str, Any]] = [
    ("review_id", str),
    ("product_id", str | None),
    ("category", str),
]


def opinion_matrix(selection: Selection) -> tuple[Iterator[Struct], type[Struct]]:
    """Return a row for each review, with 1 under each opinion that it holds, and the row type."""
    live = (aspects_of(own.db, own.corpus).live for own in selection.by_name())
    aspects = dict.fromkeys(each.name for own in live for each in own.values())
    opinions = [(aspect, side) for aspect in aspects for side in ("positive", "negative")]
    columns = {f"opinion_{at}": _heading(*opinion) for at, opinion in enumerate(opinions)}
    row_type = defstruct("OpinionRow", _LEADING + [(name, int) for name in columns], rename=columns)

    def rows() -> Iterator[Struct]:
        for review in all_reviews(selection):
            held = polarities_on((each.aspect, each) for each in review.mentions if each.aspect)
            marks = (int(held.get(aspect) == side) for aspect, side in opinions)
            yield row_type(review.review_id, review.product_id, review.category, *marks)

    return rows(), row_type


def _heading(aspect: str, side: str) -> str:
    """Name an opinion's column. The side is first, so no spreadsheet takes it for a formula."""
    # msgspec allows none of these in a field's name.
    return f"{side}: {printable(aspect)}".replace('"', "″").replace("\\", "⧵")
