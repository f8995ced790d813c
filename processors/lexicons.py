"""Published lexicons. Versions are only ever added, and each shelf has one that is live."""

from collections.abc import Callable

from msgspec.structs import replace

from ..models.errors import UserError
from ..models.lexicon.lexicon import Lexicon
from .events import Shelf
from .store.interface import SEPARATOR, Collection, Store, key
from .store.transaction import Transaction, transact


def live_versions(store: Store) -> dict[Shelf, int]:
    listed = store.documents(Collection.LIVE)
    return dict(sorted((Shelf(*name.split(SEPARATOR)), int(number)) for name, number in listed))


def live_version(store: Store, shelf: Shelf) -> int:
    """Zero if the shelf has no lexicon yet."""
    return int(store.get(Collection.LIVE, [key(*shelf)])[0] or 0)


def live(store: Store, shelf: Shelf) -> Lexicon | None:
    number = live_version(store, shelf)
    return version(store, shelf, number) if number else None


def version(store: Store, shelf: Shelf, number: int) -> Lexicon:
    [stored] = store.get(Collection.LEXICONS, [key(*shelf, str(number))])
    if stored is None:
        raise UserError(
            f"{shelf.category}/{shelf.language} has no version {number}; "
            f"its newest is {live_version(store, shelf)}."
        )
    return Lexicon.from_json(stored)


def publish(
    store: Store, shelf: Shelf, successor: Callable[[Lexicon | None], Lexicon | None]
) -> Lexicon | None:
    """Make `successor(live lexicon)` the next version, unless it is None.

    If another version is published meanwhile, `successor` is asked again. So two publishers never
    take the same number, and neither overwrites what the other did.
    """

    def work(transaction: Transaction) -> Lexicon | None:
        number = int(transaction.get(Collection.LIVE, key(*shelf)) or 0)
        current = version(store, shelf, number) if number else None
        if (lexicon := successor(current)) is None:
            return None
        lexicon = replace(
            lexicon,
            category=shelf.category,
            language=shelf.language,
            version=number + 1,
            next_id=max(lexicon.next_id, current.next_id if current else 0),
        )
        transaction.put(Collection.LEXICONS, key(*shelf, str(number + 1)), lexicon.to_json())
        transaction.put(Collection.LIVE, key(*shelf), b"%d" % (number + 1))
        return lexicon

    return transact(store, work)
