"""What a question is about: a shelf or one product on it, and an aspect of it."""

from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.json import Decoder

from ...models.lexicon.lexicon import id_meant
from .. import lexicons
from ..events import Shelf
from ..store.interface import Collection, Store, key
from .shelves import NotFoundError, shelves


class Scope(NamedTuple):
    shelf: Shelf
    product_id: str | None = None
    """None is the whole shelf."""

    @property
    def parts(self) -> tuple[str, ...]:
        """How counters and indexes name it."""
        return self.shelf if self.product_id is None else (*self.shelf, self.product_id)


class Outline(Struct, frozen=True):
    """An aspect without its terms, which are most of a lexicon's bulk."""

    id: str
    name: str
    whole_product: bool = False


class _Outlines(Struct):
    aspects: list[Outline]


_decode = lru_cache(16)(Decoder(_Outlines).decode)


def category_scope(store: Store, category: str, language: str | None = None) -> Scope:
    """With no language, the commonest of those that have a lexicon."""
    found = [shelf for shelf in shelves(store) if shelf.category == category]
    return Scope(_in_language(store, found, language, f"the category {category!r}"))


def product_scope(store: Store, product_id: str, language: str | None = None) -> Scope:
    """With no language, the commonest of those that have a lexicon."""
    found = list(shelves(store, product_id))
    return Scope(_in_language(store, found, language, f"the product {product_id!r}"), product_id)


def category_shelves(store: Store, category: str | None) -> list[Shelf]:
    """One category's shelves, or all, in order of name."""
    known = sorted(shelves(store))
    chosen = [shelf for shelf in known if category in (None, shelf.category)]
    if category is not None and not chosen:
        names = ", ".join(dict.fromkeys(shelf.category for shelf in known)) or "none yet"
        raise NotFoundError(f"There is no category {category!r}. There are: {names}.")
    return chosen


def _in_language(store: Store, found: list[Shelf], language: str | None, what: str) -> Shelf:
    if not found:
        raise NotFoundError(f"There are no reviews of {what}. Check its spelling.")
    if len(found) > 1:
        # Bare ratings count as English, and must not hide the reviews that have words.
        found = sorted(found, key=lambda shelf: not lexicons.live_version(store, shelf))
    for shelf in found:
        if language in (None, shelf.language):
            return shelf
    choices = ", ".join(shelf.language for shelf in found)
    raise NotFoundError(f"There are no reviews of {what} in {language!r}. Choose from {choices}.")


def outlines(store: Store, shelf: Shelf) -> list[Outline]:
    """The live lexicon's aspects."""
    number = lexicons.live_version(store, shelf)
    [stored] = store.get(Collection.LEXICONS, [key(*shelf, str(number))])
    return _decode(stored).aspects if stored else []


def aspect_names(store: Store, shelf: Shelf) -> dict[str, str]:
    """By id. An aspect that has left the lexicon is not reported while reviews are re-tagged."""
    return {aspect.id: aspect.name for aspect in outlines(store, shelf)}


def fixable_aspects(store: Store, shelf: Shelf) -> dict[str, str]:
    """Names by id. Liking the product as a whole is the outcome over again, and not a cause."""
    return {each.id: each.name for each in outlines(store, shelf) if not each.whole_product}


def find_aspect(names: dict[str, str], wanted: str) -> str:
    if aspect := id_meant(names, wanted):
        return aspect
    cure = f"Choose from {', '.join(names.values())}." if names else "None has been learnt yet."
    raise NotFoundError(f"There is no aspect {wanted!r}. {cure}")
