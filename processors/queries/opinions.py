"""The review-by-opinion matrix."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from msgspec import Struct, defstruct

from ...models.quoting import printable
from ..contribution import aspect_verdicts
from ..reviews import listed
from ..store.interface import Store, key
from .scope import aspect_names, category_shelves

_LEADING: list[tuple[str, Any]] = [
    ("review_id", str),
    ("product_id", str | None),
    ("category", str),
]


def opinion_matrix(store: Store, category: str | None) -> tuple[Iterator[Struct], type[Struct]]:
    """A row for each review, with 1 under each opinion that it holds; and the type of a row."""
    names = {shelf: aspect_names(store, shelf) for shelf in category_shelves(store, category)}
    aspects = dict.fromkeys(name for own in names.values() for name in own.values())
    opinions = [(aspect, side) for aspect in aspects for side in ("positive", "negative")]
    columns = {f"opinion_{at}": _heading(*opinion) for at, opinion in enumerate(opinions)}
    row_type = defstruct("OpinionRow", _LEADING + [(name, int) for name in columns], rename=columns)

    def rows() -> Iterator[Struct]:
        for shelf, own in names.items():
            for review in chain.from_iterable(listed(store, key("shelf", *shelf))):
                held = {(own.get(at), side) for at, side in aspect_verdicts(review).items()}
                marks = (int(opinion in held) for opinion in opinions)
                yield row_type(review.review_id, review.product_id, review.category, *marks)

    return rows(), row_type


def _heading(aspect: str, side: str) -> str:
    """It starts with the side, so that no spreadsheet takes it for a formula."""
    # msgspec allows none of these in a field's name.
    return f"{side}: {printable(aspect)}".replace('"', "″").replace("\\", "⧵")
