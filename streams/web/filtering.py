"""Read the review filter from a request's query parameters and path."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query

from ...models.errors import UserError
from ...processors.corpora import folded
from ...processors.database.engine import Database
from ...processors.filters import Filter
from ...processors.queries.selection import Selection
from .access import Caller
from .routing import Id
from .service import TheDatabase


@dataclass(frozen=True, slots=True)
class ReviewQuery:
    """The reviews that a request is about. A route reads its answer from one snapshot of them."""

    database: Database
    filter: Filter
    one_corpus: bool = False
    """This selects a category's main language unless one is named, as each is counted apart."""

    @contextmanager
    def selection(self) -> Iterator[Selection]:
        """Open a snapshot of the database, and select these reviews in it."""
        with self.database.read() as db:
            selection = Selection.of(db, self.filter)
            yield selection.main() if self.one_corpus else selection


async def _filter(role: Caller, **given: Any) -> Filter:
    wanted = Filter(**{name.removeprefix("only_"): value for name, value in given.items()})
    if wanted.where and role != "full":
        raise HTTPException(
            403, "The read-only token sees no region or extra, so cannot use `where`."
        )
    return wanted


# A parameter is not named after its field, since a path may have one called `category` too.
_filter.__signature__ = Signature(  # type: ignore[attr-defined]
    [Parameter("role", Parameter.KEYWORD_ONLY, annotation=Caller)]
    + [
        Parameter(
            f"only_{each.name}",
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                each.type, Query(alias=each.name, description=each.metadata["help"])
            ],
        )
        for each in fields(Filter)
    ]
)
TheFilter = Annotated[Filter, Depends(_filter)]


async def about_everything(database: TheDatabase, wanted: TheFilter) -> ReviewQuery:
    """Select the reviews that the filter keeps."""
    return ReviewQuery(database, wanted)


async def about_product(product_id: Id, database: TheDatabase, wanted: TheFilter) -> ReviewQuery:
    """Select the filtered reviews of the product that the path names."""
    if wanted.product not in (None, [product_id]):
        raise UserError("The path names the product, so leave out `product`.")
    return ReviewQuery(database, replace(wanted, product=[product_id]))


async def about_category(category: Id, database: TheDatabase, wanted: TheFilter) -> ReviewQuery:
    """Select the filtered reviews of the category that the path names, in one language."""
    if wanted.category is not None and folded(wanted.category) != folded(category):
        raise UserError("The path names the category, so leave out `category`.")
    return ReviewQuery(database, replace(wanted, category=category), one_corpus=True)


Everything = Annotated[ReviewQuery, Depends(about_everything)]
Product = Annotated[ReviewQuery, Depends(about_product)]
Category = Annotated[ReviewQuery, Depends(about_category)]
