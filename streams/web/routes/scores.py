"""Read a product's or a category's numbers, and the reviews behind them."""

from collections.abc import Callable
from datetime import date
from typing import Annotated

from fastapi import Depends, Query
from msgspec.structs import asdict

from ....models.tagger.reading import Polarity
from ....processors.events import TaggedReview
from ....processors.queries import aspects as aspect_queries
from ....processors.queries import highlights as highlight_queries
from ....processors.queries import overview
from ....processors.queries import pros_and_cons as sides
from ....processors.queries import trends as trend_queries
from ....processors.queries.aspects import CategoryView, ProductGrid, ProductView
from ....processors.queries.drivers import Drivers, star_drivers
from ....processors.queries.profiles import priorities
from ....processors.queries.reviews import ReviewPage, public, review_page
from ....processors.queries.scope import Scope, category_scope, product_scope
from ....processors.queries.shelves import shelves
from ....processors.reviews import load
from ..access import Caller, require_full, shown_to
from ..routing import Cursor, Id, Language, Limit, Name, Routes
from ..service import TheStore

products = Routes("products", "/v1/products")
categories = Routes("categories", "/v1/categories")


def _product(product_id: Id, store: TheStore, language: Language = None) -> Scope:
    return product_scope(store, product_id, language)


def _category(category: Id, store: TheStore, language: Language = None) -> Scope:
    return category_scope(store, category, language)


Product = Annotated[Scope, Depends(_product)]
Category = Annotated[Scope, Depends(_category)]


class ProductPage(ProductView):
    languages: list[str]
    """Of all its reviews, the commonest first. The numbers are of one language."""


class HighlightedReviews(highlight_queries.Highlights):
    reviews: list[TaggedReview]


@products.read("/{product_id}/aspects")
def aspects(scope: Product, store: TheStore) -> ProductPage:
    """Its scores with their intervals, beside its category's."""
    languages = dict.fromkeys(shelf.language for shelf in shelves(store, scope.product_id))
    return ProductPage(**asdict(aspect_queries.product_view(store, scope)), languages=[*languages])


@products.read("/{product_id}/highlights")
def highlights(
    scope: Product,
    store: TheStore,
    role: Caller,
    top: Annotated[int, Query(ge=1, le=20)] = 5,
    words: Annotated[int | None, Query(ge=1, le=100_000, description="In all.")] = None,
    user_id: Name = None,
) -> HighlightedReviews:
    """The few reviews that together cover its opinions, or those that matter to one user."""
    if user_id:
        require_full(role)
    cares = priorities(store, user_id, scope.shelf) if user_id else None
    chosen = highlight_queries.highlights(store, scope, top=top, words=words, priorities=cares)
    reviews = list(map(public, load(store, chosen.review_ids)))
    return HighlightedReviews(**asdict(chosen), reviews=shown_to(role, reviews))


@products.read("/{product_id}/pros-and-cons")
def pros_and_cons(
    scope: Product, store: TheStore, points: Annotated[int, Query(ge=1, le=20)] = 5
) -> sides.ProsAndCons:
    """What it is most praised and most blamed for, with a quote for each."""
    return sides.pros_and_cons(store, scope, points=points)


@categories.read("")
def list_(store: TheStore) -> list[overview.CategoryRow]:
    """A row for each category and language, the fullest first."""
    return overview.categories(store)


@categories.read("/{category}/aspects")
def hierarchy(scope: Category, store: TheStore) -> CategoryView:
    """Its aspects and their sub-aspects."""
    return aspect_queries.category_view(store, scope.shelf)


@categories.read("/{category}/products")
def grid(
    scope: Category,
    store: TheStore,
    limit: Limit = 20,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    best_at: Name = None,
) -> ProductGrid:
    """Its products with their aspects: the most reviewed first, or the best at one aspect."""
    return aspect_queries.product_grid(
        store, scope.shelf, limit=limit, offset=offset, best_at=best_at
    )


@categories.read("/{category}/search")
def search(scope: Category, store: TheStore, text: str, limit: Limit = 10) -> list[overview.Found]:
    """The most reviewed products that have this text in their ids."""
    return overview.find_products(store, scope.shelf, text, limit)


def _add_shared_routes(routes: Routes, path: str, find: Callable[..., Scope]) -> None:
    @routes.read(f"{path}/trends")
    def trends(
        scope: Annotated[Scope, Depends(find)],
        store: TheStore,
        aspect: Annotated[
            list[str] | None, Query(max_length=10, description="Default: the five most discussed.")
        ] = None,
        weeks: Annotated[int, Query(ge=1, le=1000)] = 104,
    ) -> list[trend_queries.Trend]:
        """Aspects week by week."""
        return trend_queries.trends(store, scope, aspect or (), weeks=weeks)

    @routes.read(f"{path}/reviews")
    def reviews(
        scope: Annotated[Scope, Depends(find)],
        store: TheStore,
        role: Caller,
        aspect: Name = None,
        sub_aspect: Name = None,
        polarity: Polarity | None = None,
        week: Annotated[date | None, Query(description="Any day of it.")] = None,
        cursor: Cursor = None,
        limit: Limit = 20,
    ) -> ReviewPage:
        """The reviews behind a number. An aspect is given by its id or its name."""
        page = review_page(
            store,
            scope,
            aspect=aspect,
            sub_aspect=sub_aspect,
            polarity=polarity,
            week=week,
            cursor=cursor,
            limit=limit,
        )
        return ReviewPage(shown_to(role, page.reviews), page.next)

    @routes.read(f"{path}/drivers")
    def drivers(scope: Annotated[Scope, Depends(find)], store: TheStore) -> Drivers:
        """What each aspect's complaints cost in stars."""
        return star_drivers(store, scope)


_add_shared_routes(products, "/{product_id}", _product)
_add_shared_routes(categories, "/{category}", _category)
