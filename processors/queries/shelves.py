"""What the store holds: its shelves, their products, and how well they are tagged."""

from ...models.errors import UserError
from ..events import Shelf
from ..store.interface import SEPARATOR, Store, key


class NotFoundError(UserError):
    """The store holds no such category, product, user or review."""


def counter(store: Store, *name: str) -> dict[str, int]:
    return store.counts([key(*name)])[0]


def shelves(store: Store, product_id: str | None = None) -> dict[Shelf, int]:
    """Every shelf, or those of one product, with its number of reviews. The fullest comes first."""
    name = ("shelves",) if product_id is None else ("product", product_id)
    counted = sorted(counter(store, *name).items(), key=lambda item: (-item[1], item[0]))
    return {Shelf(*field.split(SEPARATOR)): reviews for field, reviews in counted}


def products(store: Store, shelf: Shelf) -> dict[str, int]:
    """Reviews by product id, in order of id. Reviews with no product are under ""."""
    return dict(sorted(counter(store, "products", *shelf).items()))


def coverage(store: Store, shelf: Shelf) -> float | None:
    """The share of explicit mentions that have an aspect."""
    tags = counter(store, "tags", *shelf)
    return tags.get("placed", 0) / tags["mentions"] if "mentions" in tags else None


def mean_stars(store: Store, shelf: Shelf, *product_id: str) -> float | None:
    return mean_of_stars(counter(store, "stars", *shelf, *product_id))


def mean_of_stars(counted: dict[str, int]) -> float | None:
    total = sum(int(stars) * reviews for stars, reviews in counted.items())
    return total / sum(counted.values()) if counted else None
