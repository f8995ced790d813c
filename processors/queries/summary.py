"""A shelf at a glance: what is talked about, how well it fares, and a quote from each side."""

from itertools import islice

from msgspec import Struct

from .. import lexicons, reviews
from ..contribution import term_form
from ..events import Shelf
from ..store.interface import Store, key
from .quotes import best_quotes
from .scope import aspect_names
from .shelves import counter, coverage, mean_stars, products, shelves
from .verdicts import tallies

_TERMS_SHOWN = 15
_REVIEWS_QUOTED_FROM = 2000


class SummaryLine(Struct):
    """An aspect or, where there is no lexicon yet, a term. The counts are of reviews."""

    name: str
    positive: int
    neutral: int
    negative: int
    praise: str | None
    complaint: str | None


class ShelfSummary(Struct):
    category: str
    language: str
    reviews: int
    products: int
    stars: float | None
    lexicon: str | None
    coverage: float | None
    note: str | None
    """Why there is no lexicon."""
    subjects: list[SummaryLine]


def summarise(store: Store) -> list[ShelfSummary]:
    return [_summary(store, shelf, size) for shelf, size in shelves(store).items()]


def _summary(store: Store, shelf: Shelf, size: int) -> ShelfSummary:
    version = lexicons.live_version(store, shelf)
    recent = reviews.newest(store, key("shelf", *shelf), _REVIEWS_QUOTED_FROM)
    if version:
        names = aspect_names(store, shelf)
        counted = tallies(counter(store, "aspects", *shelf))
        chosen = best_quotes(recent, names)
    else:
        counted = tallies(counter(store, "terms", *shelf))
        names = {term: term for term in islice(counted, _TERMS_SHOWN)}
        chosen = best_quotes(recent, names, lambda mention: term_form(mention.term))
    quotes = {side: quote.sentence for side, quote in chosen.items()}
    attempts = lexicons.history(store, shelf)
    return ShelfSummary(
        *shelf,
        reviews=size,
        products=sum(map(bool, products(store, shelf))),
        stars=mean_stars(store, shelf),
        lexicon=shelf.label(version) if version else None,
        coverage=coverage(store, shelf) if version else None,
        note=attempts[-1].reason if attempts and not version else None,
        subjects=[
            SummaryLine(
                names[at], *tally, quotes.get((at, "positive")), quotes.get((at, "negative"))
            )
            for at, tally in counted.items()
            if at in names
        ],
    )
