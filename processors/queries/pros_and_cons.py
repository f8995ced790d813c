"""What a product is most praised and most blamed for, with a quote for each point."""

from collections import Counter

from msgspec import Struct

from ...models.scores import Tally
from ...models.tagger.reading import Polarity
from .. import reviews
from ..store.interface import Store, key
from .quotes import Quote, best_quotes
from .scope import Scope, fixable_aspects
from .verdicts import aspect_tallies

_QUOTED_FROM = 15
_SMALLEST_MINORITY = 0.1
"""The share of an aspect's verdicts that complaints need to be a con."""


class Point(Struct):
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


def pros_and_cons(store: Store, scope: Scope, *, points: int = 5) -> ProsAndCons:
    names = fixable_aspects(store, scope.shelf)
    counted = {at: own for at, own in aspect_tallies(store, scope).items() if at in names}
    pros = {at: own.positive for at, own in counted.items() if own.positive > own.negative}
    cons = {at: own.negative for at, own in counted.items() if _is_con(own)}

    def side(counts: dict[str, int], polarity: Polarity) -> list[Point]:
        return [
            Point(aspect, names[aspect], count, sum(counted[aspect]), *quoted)
            for aspect, count in Counter(counts).most_common(points)
            if (quoted := _quote(store, scope, aspect, names[aspect], polarity))
        ]

    return ProsAndCons(side(pros, "positive"), side(cons, "negative"))


def _is_con(own: Tally) -> bool:
    return own.negative >= _SMALLEST_MINORITY * sum(own)


def _quote(store: Store, scope: Scope, aspect: str, name: str, side: Polarity) -> Quote | None:
    newest = reviews.newest(store, key("aspect", *scope.parts, aspect, side), _QUOTED_FROM)
    return best_quotes(newest, {aspect: name}).get((aspect, side))
