"""What a product is most praised and most blamed for, with a quote for each point."""

from collections import Counter

from msgspec import Struct

from ...models.quoting import quotability, tidy
from ...models.scores import Tally
from ...models.tagger.reading import Polarity
from ..contribution import term_form
from ..entries import id_in
from ..reviews import load
from ..store.interface import Store, key
from .aspects import aspect_tallies
from .scope import Scope, fixable_aspects

_QUOTED_FROM = 15
_LONGEST_QUOTE = 300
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

    def side(reviews: dict[str, int], polarity: Polarity) -> list[Point]:
        return [
            Point(aspect, names[aspect], count, sum(counted[aspect]), *quoted)
            for aspect, count in Counter(reviews).most_common(points)
            if (quoted := _quote(store, scope, aspect, polarity))
        ]

    return ProsAndCons(side(pros, "positive"), side(cons, "negative"))


def _is_con(own: Tally) -> bool:
    return own.negative >= _SMALLEST_MINORITY * sum(own)


def _quote(store: Store, scope: Scope, aspect: str, polarity: Polarity) -> tuple[str, str] | None:
    """Among the newest, a sure and short sentence that uses a common term and says little else."""
    index = key("aspect", *scope.parts, aspect, polarity)
    entries = store.entries(index, limit=_QUOTED_FROM, descending=True)
    said = [
        (review, mention)
        for review in load(store, list(map(id_in, entries)))
        for mention in review.mentions
        if (mention.aspect_id, mention.polarity) == (aspect, polarity)
    ]
    terms = Counter(term_form(mention.term) for _, mention in said)
    quotes = []
    for review, mention in said:
        sentence = review.sentence_of(mention)[:_LONGEST_QUOTE]
        asides = sum(
            (other.aspect_id, other.polarity) != (aspect, polarity)
            for other in review.mentions
            if other.sentence == mention.sentence
        )
        worth = (
            mention.confidence**4 * quotability(sentence) * terms[term_form(mention.term)] ** 0.3
        )
        quotes.append((worth / (1 + asides), sentence, review.review_id))
    if not quotes:
        return None
    _, sentence, review_id = max(quotes)
    return tidy(sentence), review_id
