"""Aspect totals and scores, by product."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...models.scores import Tally, shrunk_score
from .. import lexicons
from ..events import Shelf
from ..store.interface import SEPARATOR, Store, key
from .shelves import counter, products, shelves


class AspectRow(Struct):
    category: str
    language: str
    product_id: str | None
    aspect_id: str
    aspect: str
    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float


def tallies(counted: dict[str, int]) -> dict[str, Tally]:
    """Gather fields that end in a polarity by what comes before it, the most discussed first."""
    gathered: dict[str, dict[str, int]] = defaultdict(dict)
    for field, reviews in counted.items():
        subject, _, polarity = field.rpartition(SEPARATOR)
        gathered[subject][polarity] = reviews
    order = sorted(gathered, key=lambda subject: (-sum(gathered[subject].values()), subject))
    return {subject: Tally(**gathered[subject]) for subject in order}


def aspect_names(store: Store, shelf: Shelf) -> dict[str, str]:
    """By id. An aspect that has left the lexicon is not reported while its reviews are re-tagged."""
    lexicon = lexicons.live(store, shelf)
    return {aspect.id: aspect.name for aspect in lexicon.aspects} if lexicon else {}


def product_aspects(store: Store, shelf: Shelf, product_ids: Sequence[str]) -> Iterator[AspectRow]:
    names = aspect_names(store, shelf)
    category = tallies(counter(store, "aspects", *shelf))
    counted = store.counts([key("aspects", *shelf, product) for product in product_ids])
    for product, fields in zip(product_ids, counted, strict=True):
        for aspect, own in tallies(fields).items():
            if aspect in names:
                score = shrunk_score(own, category.get(aspect, own))
                yield AspectRow(*shelf, product or None, aspect, names[aspect], *own, *score)


def all_aspects(store: Store) -> Iterator[AspectRow]:
    for shelf in sorted(shelves(store)):
        yield from product_aspects(store, shelf, list(products(store, shelf)))
