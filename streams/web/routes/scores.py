"""Read a product's or a category's numbers, and the reviews behind them."""

from collections.abc import Awaitable, Callable
from datetime import date
from typing import Annotated

from fastapi import Depends, Query
from msgspec.structs import asdict, replace

from ....models.tagger.reading import Polarity
from ....processors import reviews as stored_reviews
from ....processors.decoding.limits import MAX_NAME_LENGTH
from ....processors.events import TaggedReview
from ....processors.filters import Filter
from ....processors.queries import DRIVERS_SAMPLE, overview, problems, profiles
from ....processors.queries import aspects as aspect_queries
from ....processors.queries import highlights as highlight_queries
from ....processors.queries import timeline as timelines
from ....processors.queries import trends as trend_queries
from ....processors.queries.aspects import CategoryView, ProductGrid, ProductView
from ....processors.queries.drivers import Drivers, joint_drivers
from ....processors.queries.reviews import ReviewPage, review_page
from ....processors.queries.selection import Selection
from ..access import Caller, require_full, shown_to
from ..filtering import Category, Everything, Product, ReviewQuery, about_category, about_product
from ..routing import Cursor, Id, Limit, Name, Routes
from ..service import TheService

products = Routes("products", "/v1/products")
categories = Routes("categories", "/v1/categories")
Words = Annotated[str, Query(max_length=MAX_NAME_LENGTH)]


class HighlightedReviews(highlight_queries.Highlights):
    """A product's highlights, with the chosen reviews in full."""

    reviews: list[TaggedReview]


@products.read("")
def find(asked: Everything, text: Words = "", limit: Limit = 10) -> list[overview.ProductMatch]:
    """Find the most reviewed products of any category with these words in their names or ids."""
    with asked.selection() as selection:
        return overview.find_products(selection, text, limit)


@products.read("/{product_id}/aspects")
def aspects(product_id: Id, asked: Product, service: TheService) -> ProductView:
    """Get a product's aspect scores with their intervals, beside its category's."""
    redis = service.pipeline.relays.redis
    if (
        redis
        and asked.filter == Filter(product=[product_id])
        and (view := redis.product(product_id))
    ):
        return view
    with asked.selection() as selection:
        return aspect_queries.product_view(selection)


@products.read("/{product_id}/highlights")
def highlights(
    asked: Product,
    role: Caller,
    top: Annotated[int, Query(ge=1, le=20)] = 5,
    words: Annotated[
        int | None, Query(ge=1, le=100_000, description="The most words in all.")
    ] = None,
    user_id: Name = None,
) -> HighlightedReviews:
    """Choose the few reviews that cover a product's opinions, or those that matter to a user."""
    with asked.selection() as selection:
        db, cares = selection.db, None
        if user_id:
            require_full(role)
            if reader := profiles.find_profile(Selection.of(db), user_id):
                cares = profiles.priorities_within(reader, selection)
        chosen = highlight_queries.highlights(selection, top=top, words=words, priorities=cares)
        reviews = [each.review for each in stored_reviews.with_ids(db, chosen.review_ids).values()]
    return HighlightedReviews(**asdict(chosen), reviews=shown_to(role, reviews))


@products.read("/{product_id}/pros-and-cons")
def pros_and_cons(
    asked: Product, service: TheService, points: Annotated[int, Query(ge=1, le=20)] = 5
) -> problems.ProsAndCons:
    """List a product's greatest strengths and worst problems, with a quote for each."""
    with asked.selection() as selection:
        return problems.pros_and_cons(selection, service.encoding, points=points)


@categories.read("")
def list_(asked: Everything) -> list[overview.CategoryRow]:
    """List each category and language, the one with most reviews first."""
    with asked.selection() as selection:
        return overview.categories(selection)


@categories.read("/{category}/aspects")
def hierarchy(asked: Category) -> CategoryView:
    """Get a category's aspects and their sub-aspects."""
    with asked.selection() as selection:
        return aspect_queries.category_view(selection)


@categories.read("/{category}/products")
def grid(
    asked: Category,
    limit: Limit = 20,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    best_at: Name = None,
    worst_at: Name = None,
) -> ProductGrid:
    """List a category's products with their aspects, by reviews or by best or worst at one."""
    with asked.selection() as selection:
        return aspect_queries.product_grid(
            selection, limit=limit, offset=offset, best_at=best_at, worst_at=worst_at
        )


@categories.read("/{category}/search")
def search(asked: Category, text: Words, limit: Limit = 10) -> list[overview.ProductMatch]:
    """Find a category's most reviewed products that have these words in their names or ids."""
    with asked.selection() as selection:
        return overview.find_products(selection, text, limit)


def _add_shared_routes(
    routes: Routes, path: str, about: Callable[..., Awaitable[ReviewQuery]]
) -> None:
    @routes.read(f"{path}/trends")
    def trends(
        asked: Annotated[ReviewQuery, Depends(about)],
        aspect: Annotated[
            list[str] | None, Query(max_length=10, description="Default: the five most discussed.")
        ] = None,
        sub_aspect: Name = None,
        weeks: Annotated[int, Query(ge=1, le=1000)] = 104,
    ) -> list[trend_queries.Trend]:
        """Get the weekly scores of aspects or sub-aspects."""
        with asked.selection() as selection:
            return trend_queries.trends(selection, aspect or (), sub_aspect=sub_aspect, weeks=weeks)

    @routes.read(f"{path}/timeline")
    def timeline(
        asked: Annotated[ReviewQuery, Depends(about)],
        aspect: Words,
        sub_aspect: Name = None,
        length: Annotated[
            timelines.Length | None, Query(description="Default: the shortest that is well filled.")
        ] = None,
    ) -> timelines.Timeline:
        """Get one aspect's own score in each week, month, quarter or year of its history."""
        with asked.selection() as selection:
            return timelines.timeline(selection, aspect, sub_aspect, length)

    @routes.read(f"{path}/reviews")
    def reviews(
        asked: Annotated[ReviewQuery, Depends(about)],
        role: Caller,
        aspect: Name = None,
        sub_aspect: Name = None,
        polarity: Polarity | None = None,
        week: Annotated[date | None, Query(description="Any day of the week to list.")] = None,
        cursor: Cursor = None,
        limit: Limit = 20,
    ) -> ReviewPage:
        """List the reviews behind a number. An aspect is given by its id or its name."""
        with asked.selection() as selection:
            page = review_page(
                selection,
                aspect=aspect,
                sub_aspect=sub_aspect,
                polarity=polarity,
                week=week,
                cursor=cursor,
                limit=limit,
            )
        return replace(page, reviews=shown_to(role, page.reviews))

    @routes.read(f"{path}/drivers")
    def drivers(
        asked: Annotated[ReviewQuery, Depends(about)],
        sample: Annotated[
            int, Query(ge=100, le=100_000, description="How many of the latest reviews to fit on.")
        ] = DRIVERS_SAMPLE,
    ) -> Drivers:
        """Estimate what each aspect's complaints cost in stars."""
        with asked.selection() as selection:
            return joint_drivers(selection, sample=sample)


_add_shared_routes(products, "/{product_id}", about_product)
_add_shared_routes(categories, "/{category}", about_category)
