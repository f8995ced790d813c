"""Aspect totals and scores: of a product, of a category, and of products side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nsmallest

from msgspec import Struct

from ...models.scores import Tally, Verdicts, category_score, shrunk_score
from ..entries import WITHIN
from ..events import Shelf
from ..reviews import newest
from ..store.interface import Store, key
from .scope import Scope, aspect_names, find_aspect
from .shelves import counter, coverage, mean_stars, products, shelves
from .verdicts import by_aspect, gathered

RANKED_PRODUCTS = 200
"""A ranking is of this many of the most reviewed products."""
_NAMED_FROM = 3


class Scored(Struct):
    """Numbers of reviews, and a score from -1 to 1 with its 95% interval."""

    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float


class AspectKey(Struct):
    """The columns that say what a row of an export is about."""

    category: str
    language: str
    product_id: str | None
    aspect_id: str
    aspect: str


class AspectRow(AspectKey):
    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float


class SubAspectScore(Scored):
    name: str


class CategoryAspect(Scored):
    aspect_id: str
    aspect: str
    sub_aspects: list[SubAspectScore]


class CategoryView(Struct):
    category: str
    language: str
    reviews: int
    stars: float | None
    coverage: float | None
    aspects: list[CategoryAspect]
    """The most discussed first."""


class ProductAspect(Scored):
    aspect_id: str
    aspect: str
    category_score: float


class ProductView(Struct):
    product_id: str
    product_name: str | None
    category: str
    language: str
    reviews: int
    stars: float | None
    aspects: list[ProductAspect]
    """The most discussed first."""


class ProductGrid(Struct):
    total: int
    """How many products there are to page through."""
    aspects: dict[str, str]
    """Names by id, the most discussed first."""
    products: list[ProductView]


def category_view(store: Store, shelf: Shelf) -> CategoryView:
    names = aspect_names(store, shelf)
    totals = by_aspect(store, Scope(shelf))
    within: dict[str, list[SubAspectScore]] = defaultdict(list)
    for sub_aspect, own in gathered(counter(store, "sub-aspects", *shelf)).items():
        aspect, _, name = sub_aspect.partition(WITHIN)
        within[aspect].append(
            SubAspectScore(*own.tally, *shrunk_score(own, totals.get(aspect, own)), name)
        )
    aspects = [
        CategoryAspect(*own.tally, *category_score(own), aspect, names[aspect], within[aspect])
        for aspect, own in totals.items()
        if aspect in names
    ]
    reviews = shelves(store).get(shelf, 0)
    placed = coverage(store, shelf) if names else None
    return CategoryView(*shelf, reviews, mean_stars(store, shelf), placed, aspects)


def product_view(store: Store, scope: Scope) -> ProductView:
    """A product's aspects beside its category's."""
    product = scope.product_id or ""
    reviews = {product: shelves(store, product).get(scope.shelf, 0)}
    return _views(store, scope.shelf, reviews)[0]


def product_grid(
    store: Store, shelf: Shelf, *, limit: int = 30, offset: int = 0, best_at: str | None = None
) -> ProductGrid:
    """Products by their number of reviews or, with `best_at`, by how surely they are good at it.

    That is the low end of the score's interval, which a few reviews cannot lift to the top.
    """
    names = aspect_names(store, shelf)
    totals = by_aspect(store, Scope(shelf))
    reviews = counter(store, "products", *shelf)
    reviews.pop("", None)
    wanted = offset + limit if best_at is None else RANKED_PRODUCTS
    order = [product for _, product in nsmallest(wanted, ((-n, p) for p, n in reviews.items()))]
    total = len(reviews)
    if best_at is not None:
        order = _best_first(store, shelf, order, find_aspect(names, best_at), totals)
        total = len(order)
    page = {product: reviews[product] for product in order[offset : offset + limit]}
    discussed = {aspect: names[aspect] for aspect in totals if aspect in names}
    return ProductGrid(total, discussed, _views(store, shelf, page))


def _best_first(
    store: Store, shelf: Shelf, product_ids: list[str], aspect: str, totals: dict[str, Verdicts]
) -> list[str]:
    lows = {}
    wanted = [key(aspect, polarity) for polarity in Tally._fields]
    counted = store.counts([key("aspects", *shelf, product) for product in product_ids])
    for product, fields in zip(product_ids, counted, strict=True):
        if own := gathered({at: fields[at] for at in wanted if at in fields}).get(aspect):
            lows[product] = shrunk_score(own, totals.get(aspect, own)).low
    return sorted(lows, key=lambda product: -lows[product])


def _views(store: Store, shelf: Shelf, reviews: dict[str, int]) -> list[ProductView]:
    usual = {at: category_score(own).score for at, own in by_aspect(store, Scope(shelf)).items()}
    aspects: dict[str, list[ProductAspect]] = {product: [] for product in reviews}
    for row in product_aspects(store, shelf, list(reviews)):
        scored = (row.positive, row.neutral, row.negative, row.score, row.low, row.high)
        aspects[row.product_id or ""].append(
            ProductAspect(*scored, row.aspect_id, row.aspect, usual.get(row.aspect_id, row.score))
        )
    return [
        ProductView(
            product,
            product_name(store, product),
            *shelf,
            count,
            mean_stars(store, shelf, product),
            aspects[product],
        )
        for product, count in reviews.items()
    ]


def product_name(store: Store, product_id: str) -> str | None:
    """The name that its newest reviews give it."""
    names = (
        review.product_name for review in newest(store, key("product", product_id), _NAMED_FROM)
    )
    return next(filter(None, names), None)


def product_aspects(store: Store, shelf: Shelf, product_ids: Sequence[str]) -> Iterator[AspectRow]:
    names = aspect_names(store, shelf)
    category = by_aspect(store, Scope(shelf))
    counted = store.counts([key("aspects", *shelf, product) for product in product_ids])
    for product, fields in zip(product_ids, counted, strict=True):
        for aspect, own in gathered(fields).items():
            if aspect in names:
                score = shrunk_score(own, category.get(aspect, own))
                yield AspectRow(*shelf, product or None, aspect, names[aspect], *own.tally, *score)


def all_aspects(store: Store) -> Iterator[AspectRow]:
    for shelf in sorted(shelves(store)):
        yield from product_aspects(store, shelf, list(products(store, shelf)))
