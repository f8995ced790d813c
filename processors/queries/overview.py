"""List the categories and the products, and find products by name."""

from collections import Counter

from msgspec import Struct

from ...models.iterables import in_lists
from . import totals
from .counts import product_names
from .selection import Selection

_NAMED_AT_ONCE = 1000


class CategoryRow(Struct):
    """One category in one language, with its size and its live lexicon."""

    category: str
    language: str
    reviews: int
    rated: int
    """How many of them have a rating. `stars` is the mean of those."""
    stars: float | None
    lexicon_version: int | None
    updating: bool


class ProductRow(Struct):
    """One product in one category and language, with its size and mean rating."""

    product_id: str
    product_name: str | None
    category: str
    language: str
    reviews: int
    stars: float | None


class ProductMatch(Struct):
    """A product whose name or id matches a search."""

    product_id: str
    product_name: str | None
    category: str
    """That of most of its reviews."""
    reviews: int


def categories(selection: Selection) -> list[CategoryRow]:
    """List the corpora, the largest first. One with a lexicon and no reviews is listed too."""
    rows = []
    for part in selection.per_corpus():
        corpus, rated = part.corpus, totals.ratings(part)
        about = corpus.lexicon_version or None, corpus.updating
        counts = rated.reviews, rated.rated, rated.stars
        rows.append(CategoryRow(corpus.category, corpus.language, *counts, *about))
    return sorted(rows, key=lambda row: -row.reviews)


def all_products(selection: Selection) -> list[ProductRow]:
    """List each product in each of its categories and languages, the most reviewed first."""
    rows = []
    for part in selection.by_name():
        rated, corpus = totals.ratings_by_product(part), part.corpus
        names = product_names(part.db, rated)
        rows += [
            ProductRow(at, names[at], corpus.category, corpus.language, each.reviews, each.stars)
            for at, each in rated.items()
            if at
        ]
    return sorted(rows, key=lambda row: -row.reviews)


def find_products(selection: Selection, text: str, limit: int) -> list[ProductMatch]:
    """Find the most reviewed products whose names or ids have each word of `text`, in any case."""
    sizes: Counter[str] = Counter()
    homes: dict[str, tuple[int, str]] = {}
    for part in selection.per_corpus():
        for product, reviews in totals.reviews_by_product(part).items():
            sizes[product] += reviews
            homes[product] = max(homes.get(product, (0, "")), (reviews, part.corpus.category))
    words, found = text.casefold().split(), []
    # Names are slow to look up, so the less reviewed products are named only if they are needed.
    for some in in_lists(sorted(sizes, key=lambda at: (-sizes[at], at)), _NAMED_AT_ONCE):
        names = product_names(selection.db, some)
        for product in some:
            if all(word in f"{names[product] or ''} {product}".casefold() for word in words):
                found.append(
                    ProductMatch(product, names[product], homes[product][1], sizes[product])
                )
        if len(found) >= limit:
            break
    return found[:limit]
