"""Keep the stored recommenders up with the reviews. They can always be fitted again."""

import time
from collections import Counter
from secrets import token_hex

import msgspec
from msgspec import Struct

from ..queries.reviews import stored_reviews
from ..queries.shelves import shelves
from ..store.interface import Collection, Store, key
from ..store.transaction import Transaction, transact

FORMAT = 1
CATALOGUE, BLEND, RCM = PARTS = "catalogue", "blend", "rcm"
STAMP = "stamp"
_CHANGE_THAT_MATTERS = 0.02
_SHARE_OF_TIME = 0.1


class Stamp(Struct):
    """Names a fit, and says how the store stood then."""

    id: str = ""
    format: int = 0
    """Zero if there is no fit. One in any other format than ours is replaced."""
    totals: dict[str, int] = {}
    rest_until: float = 0


def stamp_in(stored: bytes | None) -> Stamp:
    return msgspec.json.decode(stored or b"{}", type=Stamp)


def refit(store: Store, *, at_once: bool = False) -> bool:
    """Fit if there is no fit, or 2% of the reviews have come, gone or been re-tagged since.

    Unless `at_once`, a rest follows each fit, so that fitting cannot crowd out a busy stream.
    """

    def work(transaction: Transaction) -> bool:
        stamp, started = stamp_in(transaction.get(Collection.RECOMMENDERS, STAMP)), time.time()
        totals = _totals(store)
        if stamp.format == FORMAT:
            resting = started < stamp.rest_until and not at_once
            if resting or not _have_moved(Counter(stamp.totals), totals):
                return False
        for part, stored in _fit(store).items():
            transaction.put(Collection.RECOMMENDERS, part, stored)
        rest_until = started + (time.time() - started) / _SHARE_OF_TIME
        stamp = Stamp(token_hex(8), FORMAT, totals, rest_until)
        transaction.put(Collection.RECOMMENDERS, STAMP, msgspec.json.encode(stamp))
        return True

    return transact(store, work)


def discard(transaction: Transaction) -> None:
    """The new stamp also makes a fit that is under way start again."""
    for part in PARTS:
        transaction.put(Collection.RECOMMENDERS, part, None)
    transaction.put(Collection.RECOMMENDERS, STAMP, msgspec.json.encode(Stamp(token_hex(8))))


def _totals(store: Store) -> Counter[str]:
    """Reviews by shelf and lexicon version, and by shelf and stars."""
    names = [key(kind, *shelf) for shelf in shelves(store) for kind in ("tags", "stars")]
    return Counter(
        {
            key(name, field): reviews
            for name, fields in zip(names, store.counts(names), strict=True)
            for field, reviews in fields.items()
            if field not in ("mentions", "placed")
        }
    )


def _have_moved(then: Counter[str], now: Counter[str]) -> bool:
    return ((then - now) + (now - then)).total() > _CHANGE_THAT_MATTERS * now.total()


def _fit(store: Store) -> dict[str, bytes | None]:
    # SciPy is slow to import, and most calls fit nothing.
    from ...models.recommendation.blend import Blend
    from ...models.recommendation.packing import pack
    from ...models.recommendation.rcm import Rcm
    from .catalogue import Catalogue

    catalogue = Catalogue.of(store)
    if not catalogue.products:
        return dict.fromkeys(PARTS)
    history = catalogue.history(stored_reviews(store), grow=True)
    return {
        CATALOGUE: msgspec.json.encode(catalogue),
        BLEND: pack(Blend.fit(history)),
        RCM: pack(Rcm.fit(history)),
    }
