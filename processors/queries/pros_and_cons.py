"""A product's greatest strengths and worst problems, with a quote for each."""

from itertools import islice

from msgspec import Struct

from ..encoding import Encoding
from .clauses import said_in
from .problems import Side, ranked
from .selection import Selection

_MOST_CLAUSES: dict[Side, int] = {"positive": 2000, "negative": 5000}
"""Someone is waiting for the page, so only the latest reviews are read."""


class Point(Struct):
    """One pro or con of a product, with a quote from one of the reviews that make it."""

    name: str
    category: str
    language: str
    aspect_id: str | None
    aspect: str | None
    reviews: int
    out_of: int
    """`reviews` make this point, of the `out_of` that were read."""
    quote: str
    review_id: str


class ProsAndCons(Struct):
    """A product's greatest strengths and worst problems."""

    pros: list[Point]
    cons: list[Point]
    """One aspect may be on both sides, under two names."""
    updating: bool


def pros_and_cons(selection: Selection, encoding: Encoding, *, points: int = 5) -> ProsAndCons:
    """Find up to `points` strengths and as many problems, taking from each corpus in turn."""

    def side(polarity: Side) -> list[Point]:
        found = []
        for own in selection.each():
            said = said_in(own, encoding, polarity, most_clauses=_MOST_CLAUSES[polarity])
            rows = list(ranked(own, said, polarity, fewest=1))
            # What a single review says comes last, and only fills a list that would be short.
            rows.sort(key=lambda row: row.reviews == 1)
            for place, row in enumerate(islice(rows, points)):
                about = row.name, row.category, row.language, row.aspect_id, row.aspect
                counts = row.reviews, len(said.ratings)
                found.append((place, Point(*about, *counts, row.quotes[0], row.review_ids[0])))
        return [point for _, point in sorted(found, key=lambda each: each[0])[:points]]

    return ProsAndCons(side("positive"), side("negative"), selection.updating)
