"""Highlights together with pros and cons, for many products."""

from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from ...models.insights.highlights import Embed
from ..store.interface import Store
from .highlights import Highlights, cluster_highlights, highlights
from .profiles import priorities, profile
from .pros_and_cons import Point, pros_and_cons
from .scope import product_scope
from .shelves import NotFoundError, products, shelves


class Brief(Highlights):
    pros: list[Point]
    cons: list[Point]


def briefs(
    store: Store,
    product_ids: Sequence[str] | None,
    language: str | None,
    *,
    top: int,
    words: int | None,
    user_id: str | None,
    embed: Embed | None,
) -> Iterator[Brief]:
    """With no ids, of every product. With `embed`, highlights are by the published method."""
    if user_id and profile(store, user_id) is None:
        raise NotFoundError(f"There are no reviews by the user {user_id!r}. Check the id.")
    if not product_ids:
        spoken = [shelf for shelf in shelves(store) if language in (None, shelf.language)]
        product_ids = sorted({each for shelf in spoken for each in products(store, shelf) if each})
    for scope in [product_scope(store, product, language) for product in product_ids]:
        if embed:
            chosen = cluster_highlights(store, scope, embed, top=top, words=words)
        else:
            weights = priorities(store, user_id, scope.shelf) if user_id else None
            chosen = highlights(store, scope, top=top, words=words, priorities=weights)
        yield Brief(*astuple(chosen), *astuple(pros_and_cons(store, scope)))
