"""What a product is most praised and most blamed for, with a quote for each point."""

from msgspec import Struct

from ...models.scores import Tally
from ...models.tagger.reading import Polarity
from ..lexicons import aspects_of
from . import totals
from .quotes import best_quotes
from .reviews import has_verdict, newest
from .selection import Selection

_QUOTED_FROM = 15
_SMALLEST_MINORITY = 0.1
"""The share of an aspect's verdicts that complaints need to be a con."""


class Point(Struct):
    category: str
    language: str
    aspect_id: str
    aspect: str
    reviews: int
    out_of: int
    """`reviews` make this point, of the `out_of` that speak of the aspect."""
    quote: str
    review_id: str


class ProsAndCons(Struct):
    pros: list[Point]
    cons: list[Point]
    """An aspect that divides people can be on both sides."""
    updating: bool


def pros_and_cons(selection: Selection, *, points: int = 5) -> ProsAndCons:
    counted = [
        (own, aspect, verdicts.tally)
        for own in selection.each()
        for key, verdicts in totals.verdicts(own).items()
        if (aspect := aspects_of(own.db, own.corpus).fixable.get(key))
    ]

    def side(polarity: Polarity) -> list[Point]:
        standing_out = [each for each in counted if _stands_out(each[2], polarity)]
        standing_out.sort(key=lambda each: -getattr(each[2], polarity))
        found = []
        for own, aspect, tally in standing_out[:points]:
            speaking = newest(own.narrowed(has_verdict([aspect.key], polarity)), _QUOTED_FROM)
            quote = best_quotes(speaking, {aspect.aspect_id: aspect.name})[
                aspect.aspect_id, polarity
            ]
            names = own.corpus.category, own.corpus.language, aspect.aspect_id, aspect.name
            found.append(Point(*names, getattr(tally, polarity), sum(tally), *quote))
        return found

    return ProsAndCons(side("positive"), side("negative"), selection.updating)


def _stands_out(tally: Tally, polarity: Polarity) -> bool:
    if polarity == "positive":
        return tally.positive > tally.negative
    return tally.negative >= _SMALLEST_MINORITY * sum(tally)
