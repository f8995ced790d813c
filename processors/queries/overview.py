"""Ways in for someone who is browsing: the categories, and a product's id."""

from heapq import nsmallest

from msgspec import Struct

from . import totals
from .counts import product_names
from .selection import Selection


class CategoryRow(Struct):
    category: str
    language: str
    reviews: int
    stars: float | None
    lexicon_version: int | None
    updating: bool


class ProductRow(Struct):
    product_id: str
    product_name: str | None
    category: str
    language: str
    reviews: int
    stars: float | None


class Found(Struct):
    product_id: str
    product_name: str | None
    reviews: int


def categories(selection: Selection) -> list[CategoryRow]:
    """The fullest first. One that has a lexicon and no reviews yet is listed too."""
    rows = []
    for own in selection.each():
        corpus, rated = own.corpus, totals.ratings(own)
        about = corpus.lexicon_version or None, corpus.updating
        rows.append(
            CategoryRow(corpus.category, corpus.language, rated.reviews, rated.stars, *about)
        )
    return sorted(rows, key=lambda row: -row.reviews)


def all_products(selection: Selection) -> list[ProductRow]:
    """List each product in each of its categories and languages, the most reviewed first."""
    rows = []
    for own in selection.by_name():
        rated, corpus = totals.ratings_by_product(own), own.corpus
        names = product_names(own.db, rated)
        rows += [
            ProductRow(at, names[at], corpus.category, corpus.language, each.reviews, each.stars)
            for at, each in rated.items()
            if at
        ]
    return sorted(rows, key=lambda row: -row.reviews)


def find_products(selection: Selection, text: str, limit: int) -> list[Found]:
    """The most reviewed products whose ids hold `text`, in any letter case."""
    wanted = text.strip().casefold()
    counted = totals.reviews_by_product(selection).items()
    matching = ((-reviews, at) for at, reviews in counted if wanted in at.casefold())
    best = nsmallest(limit, matching)
    names = product_names(selection.db, [product for _, product in best])
    return [Found(product, names[product], -fewer) for fewer, product in best]
