"""Lexicons and their histories."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from ...models.errors import UserError
from ...models.lexicon.diff import Diff, diff
from ...models.lexicon.lexicon import Lexicon
from .. import lexicons
from ..events import Shelf
from ..store.interface import Store
from .shelves import NotFoundError, shelves


class VersionRow(Struct):
    category: str
    language: str
    version: int | None
    """None for a retraining that published nothing."""
    live: bool
    at: datetime
    cause: str
    reason: str


def find_shelf(store: Store, category: str, language: str | None = None) -> Shelf:
    """A shelf with a lexicon. Its language may go unsaid if the category has only one."""
    known = list(lexicons.live_versions(store))
    found = [each for each in known if each.category == category]
    found = [each for each in found if language in (None, each.language)]
    if len(found) > 1:
        languages = ", ".join(each.language for each in found)
        raise UserError(f"{category!r} has lexicons in {languages}. Name the language.")
    if not found:
        choices = ", ".join(map(str, known)) or "none yet"
        wanted = f"{category}/{language}" if language else category
        raise NotFoundError(f"There is no lexicon for {wanted!r}. There are: {choices}.")
    return found[0]


def versions(store: Store, category: str | None = None) -> Iterator[VersionRow]:
    live = lexicons.live_versions(store)
    chosen = [
        each for each in sorted({*live, *shelves(store)}) if category in (None, each.category)
    ]
    if category is not None and not chosen:
        raise NotFoundError(f"There is no category {category!r}.")
    for shelf in chosen:
        for each in lexicons.history(store, shelf):
            is_live = each.version == live.get(shelf, 0)
            yield VersionRow(*shelf, each.version, is_live, each.at, each.cause, each.reason)


def lexicon_of(
    store: Store, category: str, language: str | None = None, version: int | None = None
) -> Lexicon:
    shelf = find_shelf(store, category, language)
    number = lexicons.live_version(store, shelf) if version is None else version
    return lexicons.version(store, shelf, number)


def difference(
    store: Store, category: str, language: str | None, old: int | None, new: int | None
) -> Diff:
    """By default, what the live version changed. A first version is compared with nothing."""
    newer = lexicon_of(store, category, language, new)
    if old is None and newer.version == 1:
        return diff(
            Lexicon(category=category, language=newer.language, version=0, aspects=[]), newer
        )
    return diff(
        lexicon_of(store, category, language, newer.version - 1 if old is None else old), newer
    )
