"""Highlights together with pros and cons, for many products."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from ...models.insights.highlights import Embed
from .. import reviews
from ..encoding import Encoding
from . import profiles, totals
from .highlights import Highlights, cluster_highlights, highlights
from .pros_and_cons import Point, pros_and_cons
from .selection import Selection


class Brief(Highlights):
    pros: list[Point]
    cons: list[Point]


class HighlightRow(Struct):
    """One highlighted review, as a row of a flat table. A product's best has the rank 1."""

    product_id: str | None
    rank: int
    review_id: str
    rating: float | None
    title: str | None
    text: str | None
    praises: list[str]
    complains_about: list[str]


def briefs(
    selection: Selection,
    encoding: Encoding,
    *,
    top: int,
    words: int | None,
    user_id: str | None,
    embed: Embed | None,
) -> Iterator[Brief]:
    """Yield a brief for each selected product. With `embed`, the published method is used."""
    for own, chosen in _each_product(selection, top, words, user_id, embed):
        points = pros_and_cons(own, encoding)
        yield Brief(**asdict(chosen), pros=points.pros, cons=points.cons)


def highlight_rows(
    selection: Selection, *, top: int, words: int | None, user_id: str | None
) -> Iterator[HighlightRow]:
    """Yield a row for each highlighted review of each selected product."""
    for _, chosen in _each_product(selection, top, words, user_id, None):
        stored = reviews.with_ids(selection.db, chosen.review_ids).values()
        for rank, (*_, review) in enumerate(stored, 1):
            held = [each for each in chosen.opinions if review.review_id in each.review_ids]
            yield HighlightRow(
                *(chosen.product_id, rank, review.review_id, review.rating, review.title),
                review.text,
                [each.subject for each in held if each.polarity == "positive"],
                [each.subject for each in held if each.polarity == "negative"],
            )


def _each_product(
    selection: Selection, top: int, words: int | None, user_id: str | None, embed: Embed | None
) -> Iterator[tuple[Selection, Highlights]]:
    reader = profiles.profile(Selection.of(selection.db), user_id) if user_id else None
    product_ids = selection.products or sorted(
        {product for own in selection.each() for product in totals.reviews_by_product(own)}
    )
    for product_id in product_ids:
        own = selection.of_products([product_id])
        if embed:
            yield own, cluster_highlights(own, embed, top=top, words=words)
        else:
            weights = profiles.priorities_within(reader, own) if reader else None
            yield own, highlights(own, top=top, words=words, priorities=weights)
