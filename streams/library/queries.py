"""The functions that read what is stored. Each takes the filter's keywords and returns `Rows`."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime, time
from functools import cache
from itertools import starmap
from typing import Literal, Unpack

from msgspec.structs import astuple

from ...models.discovery.options import DEFAULT_ENCODER
from ...processors.events import TaggedReview
from ...processors.mentions import MentionRow
from ...processors.queries import (
    DRIVERS_SAMPLE,
    HITS_SHOWN,
    PROBLEMS_SAMPLE,
    PROBLEMS_SHOWN,
    AlertStatus,
    overview,
)
from ...processors.queries import problems as problem_queries
from ...processors.queries import search as search_queries
from ...processors.queries.alerts import AlertRow, all_alerts
from ...processors.queries.aspects import AspectRow, all_aspects
from ...processors.queries.drivers import Driver, star_drivers
from ...processors.queries.groups import GroupRow, aspects_by
from ...processors.queries.highlights import HighlightRow, highlight_rows
from ...processors.queries.mentions import VerdictRow, all_mentions, all_verdicts
from ...processors.queries.overview import CategoryRow, ProductRow
from ...processors.queries.problems import ProblemRow, Side
from ...processors.queries.profiles import PriorityRow, priority_rows
from ...processors.queries.reviews import all_reviews
from ...processors.queries.sales import sales_drivers
from ...processors.queries.search import Hit
from ...processors.queries.trends import WeeklyRow, all_weekly
from ...processors.users.fitting import refit
from ...processors.users.recommendations import RecommendationRow, Recommender
from ..files.frames import DataFrame, file_or_table
from ..files.sales import read_sales
from ..runtime.state import connect, selected, selected_with_encoder
from .keywords import (
    STATE,
    Ids,
    Location,
    QueryKeywords,
    as_strings,
    public,
    require_one_of,
    require_positive,
    select,
    settings_and_filter,
)
from .rows import Rows, RowStream

log = logging.getLogger(__name__)


class TrendRow(WeeklyRow):
    """A row of `export weekly` whose week is a time, since pandas has no column type for dates."""

    week: datetime


@public
def reviews(state: Location = STATE, **keywords: Unpack[QueryKeywords]) -> RowStream[TaggedReview]:
    """Iterate over the stored reviews, each with its `.mentions`, by category and time.

    They are read a few at a time, so that any number can be gone through in little memory.
    `.to_pandas()` and `.to_polars()` give a table with a row for each.
    """
    settings, wanted = settings_and_filter(state, keywords)

    def stored() -> Iterator[TaggedReview]:
        with selected(settings, wanted) as selection:
            yield from all_reviews(selection)

    return RowStream(stored(), TaggedReview)


@public
def mentions(state: Location = STATE, **keywords: Unpack[QueryKeywords]) -> Rows[MentionRow]:
    """List every mention: its term, aspect, polarity and sentence, and the review that it is in."""
    with select(state, keywords) as selection:
        return Rows(all_mentions(selection), MentionRow)


@public
def verdicts(state: Location = STATE, **keywords: Unpack[QueryKeywords]) -> Rows[VerdictRow]:
    """List what each review concludes about each aspect that it mentions.

    A review may mention an aspect many times, but gives one verdict on it. Verdicts are what
    `aspects` and `trends` count.
    """
    with select(state, keywords) as selection:
        return Rows(all_verdicts(selection), VerdictRow)


@public
def categories(state: Location = STATE, **keywords: Unpack[QueryKeywords]) -> Rows[CategoryRow]:
    """List each category and language with its number of reviews and mean stars, largest first."""
    with select(state, keywords) as selection:
        return Rows(overview.categories(selection), CategoryRow)


@public
def products(state: Location = STATE, **keywords: Unpack[QueryKeywords]) -> Rows[ProductRow]:
    """List each product with its name, number of reviews and mean stars, the most reviewed first.

    A product that has reviews in several categories or languages has a row for each.
    """
    with select(state, keywords) as selection:
        return Rows(overview.all_products(selection), ProductRow)


@public
def aspects(
    state: Location = STATE, *, by: str | None = None, **keywords: Unpack[QueryKeywords]
) -> Rows[AspectRow] | Rows[GroupRow]:
    """Count the reviews that praise and complain about each aspect of each product.

    `score` runs from -1 to 1, and `low` and `high` are the ends of its 95% interval. With `by`, a
    row is about a `group` instead: a category, month, quarter, rating, region or value in `extra`.
    """
    with select(state, keywords) as selection:
        if by is None:
            return Rows(all_aspects(selection), AspectRow)
        return Rows(aspects_by(selection, str(by)), GroupRow)


@public
def trends(
    state: Location = STATE,
    *,
    by: Literal["category", "product"] = "category",
    **keywords: Unpack[QueryKeywords],
) -> Rows[TrendRow]:
    """Count praise and complaints for each aspect in each week, by category or `by="product"`.

    `week` is when its Monday began, in UTC. `score` is steadied by the category's usual score
    and `mean` is not. `support_rate` is the share of praise in the last 180 days. Undated reviews
    are left out.
    """
    require_one_of(("category", "product"), by=by)
    with select(state, keywords) as selection:
        weekly = all_weekly(selection, by_product=by == "product")
        rows = Rows(starmap(TrendRow, map(astuple, weekly)), TrendRow)
    start_of = cache(lambda monday: datetime.combine(monday, time(), UTC))
    for row in rows:
        row.week = start_of(row.week)
    return rows


@public
def drivers(
    state: Location = STATE,
    *,
    sales: Location | DataFrame | None = None,
    pooled: bool = False,
    sample: int = DRIVERS_SAMPLE,
    **keywords: Unpack[QueryKeywords],
) -> Rows[Driver]:
    """Rank each category's aspects by the stars that complaints about them cost.

    `worth` is the estimated gain if nobody complained. It is an association, not proof of cause.
    Stars are fitted on the latest `sample` reviews.

    With `sales`, a file or DataFrame of product_id, week and sales, `worth` is in weekly sales.
    Each product is then compared with itself over time or, if `pooled`, with the others too.
    """
    require_positive(sample=sample)
    sold = None if sales is None else read_sales(file_or_table(sales))
    found: list[Driver] = []
    with select(state, keywords) as selection:
        for part in selection.by_name():
            fit = (
                sales_drivers(part, sold, pooled=pooled)
                if sold
                else star_drivers(part, sample=sample)
            )
            if not fit.drivers:
                log.warning("%s/%s: %s", fit.category, fit.language, fit.note)
            found += fit.drivers
    return Rows(found, Driver)


@public
def alerts(
    state: Location = STATE, *, status: AlertStatus | None = None, **keywords: Unpack[QueryKeywords]
) -> Rows[AlertRow]:
    """List the alerts that have been raised, oldest first, with the reviews that they rest on."""
    with select(state, keywords) as selection:
        return Rows(all_alerts(selection, status=status), AlertRow)


@public
def problems(
    state: Location = STATE,
    *,
    top: int = PROBLEMS_SHOWN,
    no_aspect: bool = False,
    sample: int = PROBLEMS_SAMPLE,
    encoder: str = DEFAULT_ENCODER,
    **keywords: Unpack[QueryKeywords],
) -> Rows[ProblemRow]:
    """List the `top` specific complaints of each category, the most harmful first.

    Each has its share of the reviews, the stars that it costs, quotes, and its reviews' ids. They
    are found in the latest `sample` reviews. `no_aspect` keeps those that no aspect covers.
    """
    return _grouped_clauses("negative", state, keywords, top, no_aspect, sample, encoder)


@public
def strengths(
    state: Location = STATE,
    *,
    top: int = PROBLEMS_SHOWN,
    no_aspect: bool = False,
    sample: int = PROBLEMS_SAMPLE,
    encoder: str = DEFAULT_ENCODER,
    **keywords: Unpack[QueryKeywords],
) -> Rows[ProblemRow]:
    """List the `top` things that are praised in each category, common and specific praise first.

    The options and the rows are the same as those of `problems`.
    """
    return _grouped_clauses("positive", state, keywords, top, no_aspect, sample, encoder)


def _grouped_clauses(
    side: Side,
    state: Location,
    keywords: QueryKeywords,
    top: int,
    no_aspect: bool,
    sample: int,
    encoder: str,
) -> Rows[ProblemRow]:
    require_positive(top=top, sample=sample)
    with selected_with_encoder(*settings_and_filter(state, keywords), encoder) as reading:
        rows = problem_queries.problems(*reading, side, top=top, sample=sample, no_aspect=no_aspect)
        return Rows(rows, ProblemRow)


@public
def search(
    text: str,
    state: Location = STATE,
    *,
    top: int = HITS_SHOWN,
    encoder: str = DEFAULT_ENCODER,
    **keywords: Unpack[QueryKeywords],
) -> Rows[Hit]:
    """Find the `top` reviews that say `text` in any words, each with the sentence that does."""
    require_positive(top=top)
    with selected_with_encoder(*settings_and_filter(state, keywords), encoder) as reading:
        return Rows(search_queries.search(*reading, text, top=top), Hit)


@public
def highlights(
    state: Location = STATE,
    *,
    top: int = 5,
    words: int | None = None,
    user: str | int | None = None,
    **keywords: Unpack[QueryKeywords],
) -> Rows[HighlightRow]:
    """Choose for each product the `top` reviews that together cover most of its opinions.

    A row is one chosen review, with its text and what it praises and complains about. `words`
    limits the total length for a product. `user` favours the aspects that this user cares about.
    """
    require_positive(top=top, words=1 if words is None else words)
    user_id = None if user is None else str(user)
    with select(state, keywords) as selection:
        return Rows(highlight_rows(selection, top=top, words=words, user_id=user_id), HighlightRow)


@public
def profiles(
    state: Location = STATE, *, user: Ids | None = None, **keywords: Unpack[QueryKeywords]
) -> Rows[PriorityRow]:
    """List the aspects that each user writes about, with weights that sum to one for a user.

    `user` is an id or several. The default is everyone who has a review.
    """
    users = None if user is None else as_strings(user)
    with select(state, keywords) as selection:
        return Rows(priority_rows(selection, users), PriorityRow)


@public
def recommendations(
    state: Location = STATE,
    *,
    user: Ids | None = None,
    top: int = 10,
    method: Literal["blend", "rcm", "popular"] = "blend",
    **keywords: Unpack[QueryKeywords],
) -> Rows[RecommendationRow]:
    """Recommend to each user the `top` products that they have not reviewed, each with a reason.

    `user` is an id or several, and the default is everyone who has a review. A user who is not
    known gets the popular products. A product is offered only if the filter keeps a review of it.
    """
    require_positive(top=top)
    settings, wanted = settings_and_filter(state, keywords)
    users = None if user is None else as_strings(user)
    with connect(settings) as database:
        refit(database, at_once=True)
        rows = (
            RecommendationRow(own.user_id, rank, each.product_id, each.score, each.because)
            for own in Recommender(database).recommend(users, top, method, wanted)
            for rank, each in enumerate(own.products, 1)
        )
        return Rows(rows, RecommendationRow)
