"""Published lexicons. Versions are only ever added, and each shelf has one that is live."""

from collections.abc import Callable
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from ..models.errors import UserError
from ..models.lexicon.lexicon import Lexicon
from .events import Shelf
from .store.interface import SEPARATOR, Collection, Store, key
from .store.transaction import Transaction, transact

FROM_FILE, EDITED, ROLLED_BACK = "published", "edited", "rolled back"
"""The causes of versions that people make. The agent has its own."""
_REFUSALS_KEPT = 20


class Attempt(msgspec.Struct, frozen=True):
    """A line in a shelf's history: a version that was published, or a candidate that was not."""

    at: datetime
    version: int | None
    cause: str
    reason: str
    reviews: int
    """How many the shelf held."""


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
            f"{shelf} has no version {number}; its newest is {live_version(store, shelf)}."
        )
    return Lexicon.from_json(stored)


def history(store: Store, shelf: Shelf) -> list[Attempt]:
    """Oldest first."""
    return _decode_history(store.get(Collection.ATTEMPTS, [key(*shelf)])[0])


def publish(
    store: Store,
    shelf: Shelf,
    successor: Callable[[Lexicon | None], Lexicon | None],
    *,
    cause: str,
    reason: str = "",
    arriving: int = 0,
) -> Lexicon | None:
    """Make `successor(live lexicon)` the next version, unless it is None.

    If another version is published meanwhile, `successor` is asked again. So two publishers never
    take the same number, and neither overwrites what the other did. `arriving` counts reviews
    that it was learnt from and that are yet to be stored.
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
        _note(transaction, shelf, number + 1, cause, reason, arriving)
        return lexicon

    return transact(store, work)


def refuse(store: Store, shelf: Shelf, *, cause: str, reason: str, arriving: int = 0) -> None:
    """Keep the reason why a retraining published nothing."""
    transact(store, lambda transaction: _note(transaction, shelf, None, cause, reason, arriving))


def _note(
    transaction: Transaction, shelf: Shelf, number: int | None, cause: str, reason: str, more: int
) -> None:
    attempts = _decode_history(transaction.get(Collection.ATTEMPTS, key(*shelf)))
    reviews = transaction.store.counts(["shelves"])[0].get(key(*shelf), 0) + more
    attempt = Attempt(datetime.now(UTC).replace(microsecond=0), number, cause, reason, reviews)
    old_refusals = [each for each in attempts if each.version is None][:-_REFUSALS_KEPT]
    kept = [each for each in attempts if each not in old_refusals]
    transaction.put(Collection.ATTEMPTS, key(*shelf), msgspec.json.encode([*kept, attempt]))


def _decode_history(stored: bytes | None) -> list[Attempt]:
    return msgspec.json.decode(stored or b"[]", type=list[Attempt])
