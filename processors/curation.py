"""What a shop can do to its lexicons. Each act publishes a new version."""

from collections.abc import Callable

import msgspec

from ..models.errors import UserError
from ..models.lexicon.adoption import adopt_ids
from ..models.lexicon.curation import apply_edit
from ..models.lexicon.edits import Edit
from ..models.lexicon.lexicon import Lexicon
from . import lexicons
from .events import Shelf
from .lexicons import EDITED, FROM_FILE, ROLLED_BACK
from .store.interface import Store


def load(store: Store, lexicon: Lexicon) -> Lexicon:
    """Publish a lexicon that was written or built elsewhere."""
    shelf = Shelf(lexicon.category, lexicon.language)

    def adopted(live: Lexicon | None) -> Lexicon:
        return adopt_ids(lexicon, live) if live else lexicon

    return _publish(store, shelf, adopted, FROM_FILE, "From a file.")


def edit(store: Store, shelf: Shelf, change: Edit) -> Lexicon:
    def edited(live: Lexicon | None) -> Lexicon:
        return apply_edit(live or Lexicon(category=shelf.category, aspects=[]), change)

    words = (str(value) for value in msgspec.to_builtins(change).values() if value)
    return _publish(store, shelf, edited, EDITED, " ".join(words))


def roll_back(store: Store, shelf: Shelf, number: int | None = None) -> Lexicon:
    """Publish an earlier version again, under a new number, so that numbers only ever rise."""
    if number is None:
        number = lexicons.live_version(store, shelf) - 1
        published = [each for each in lexicons.history(store, shelf) if each.version]
        if published and published[-1].cause == ROLLED_BACK:
            raise UserError(
                f"Version {number} is the one that was just rolled back. Name the version you want."
            )
        if number < 1:
            raise UserError(f"{shelf} has only one version, so none to go back to.")
    earlier = lexicons.version(store, shelf, number)
    earlier.changes = []
    return _publish(store, shelf, lambda _: earlier, ROLLED_BACK, f"A copy of version {number}.")


def _publish(
    store: Store,
    shelf: Shelf,
    successor: Callable[[Lexicon | None], Lexicon],
    cause: str,
    reason: str,
) -> Lexicon:
    published = lexicons.publish(store, shelf, successor, cause=cause, reason=reason)
    assert published
    return published
