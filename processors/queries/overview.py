"""Ways in for someone who is browsing: the categories, the newest reviews, a product's id."""

from heapq import nlargest, nsmallest
from itertools import chain, islice

from msgspec import Struct

from .. import lexicons, reviews
from ..events import Shelf, TaggedReview
from ..store.interface import Store, key
from .aspects import product_name
from .reviews import public
from .shelves import counter, mean_stars, shelves

_SHELVES_WATCHED = 50


class CategoryRow(Struct):
    category: str
    language: str
    reviews: int
    stars: float | None
    lexicon_version: int | None


class Found(Struct):
    product_id: str
    product_name: str | None
    reviews: int


def categories(store: Store) -> list[CategoryRow]:
    """The fullest first. One that has a lexicon and no reviews yet is listed too."""
    versions, sizes = lexicons.live_versions(store), shelves(store)
    return [
        CategoryRow(*shelf, sizes.get(shelf, 0), mean_stars(store, shelf), versions.get(shelf))
        for shelf in {**sizes, **versions}
    ]


def latest_reviews(store: Store, limit: int) -> list[TaggedReview]:
    """Newest first, from the fullest shelves."""
    indexes = [key("shelf", *shelf) for shelf in islice(shelves(store), _SHELVES_WATCHED)]
    entries = chain.from_iterable(store.last_entries(indexes, limit))
    return list(map(public, reviews.at(store, nlargest(limit, entries))))


def find_products(store: Store, shelf: Shelf, text: str, limit: int) -> list[Found]:
    """The most reviewed products whose ids hold `text`, in any letter case."""
    wanted = text.strip().casefold()
    counted = counter(store, "products", *shelf).items()
    matching = ((-n, product) for product, n in counted if product and wanted in product.casefold())
    return [Found(at, product_name(store, at), -n) for n, at in nsmallest(limit, matching)]
