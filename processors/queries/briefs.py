"""Highlights together with pros and cons, for many products."""

from collections.abc import Iterator

from msgspec.structs import asdict

from ...models.insights.highlights import Embed
from ..encoding import Encoding
from . import profiles, totals
from .highlights import Highlights, cluster_highlights, highlights
from .pros_and_cons import Point, pros_and_cons
from .selection import Selection


class Brief(Highlights):
    pros: list[Point]
    cons: list[Point]


def briefs(
    selection: Selection,
    encoding: Encoding,
    *,
    top: int,
    words: int | None,
    user_id: str | None,
    embed: Embed | None,
) -> Iterator[Brief]:
    """One for each selected product. With `embed`, highlights are by the published method."""
    reader = profiles.profile(Selection.of(selection.db), user_id) if user_id else None
    product_ids = selection.products or sorted(
        {product for own in selection.each() for product in totals.reviews_by_product(own)}
    )
    for product_id in product_ids:
        own = selection.of_products([product_id])
        if embed:
            chosen = cluster_highlights(own, embed, top=top, words=words)
        else:
            weights = profiles.priorities_within(reader, own) if reader else None
            chosen = highlights(own, top=top, words=words, priorities=weights)
        points = pros_and_cons(own, encoding)
        yield Brief(**asdict(chosen), pros=points.pros, cons=points.cons)
