"""Keep the stored recommenders up with the reviews. They can always be fitted again."""

from collections import Counter
from collections.abc import Iterator
from secrets import token_hex

import msgspec
from msgspec import Struct

from ..events import TaggedReview
from ..queries.shelves import shelves
from ..reviews import listed
from ..store.interface import Collection, Store, key
from ..store.transaction import Transaction, transact

FORMAT = 1
CATALOGUE, BLEND, RCM = PARTS = "catalogue", "blend", "rcm"
STAMP = "stamp"
_CHANGE_THAT_MATTERS = 0.02


class Stamp(Struct):
    """Names a fit, and says how the store stood then."""

    id: str = ""
    format: int = 0
    """Zero if there is no fit. One in any other format than ours is replaced."""
    totals: dict[str, int] = {}


def stamp_in(stored: bytes | None) -> Stamp:
    return msgspec.json.decode(stored or b"{}", type=Stamp)


def refit(store: Store) -> bool:
    """Fit if there is no fit, or 2% of the reviews have come, gone or been re-tagged since."""

    def work(transaction: Transaction) -> bool:
        stamp, totals = stamp_in(transaction.get(Collection.RECOMMENDERS, STAMP)), _totals(store)
        moved = sum(
            abs(totals[name] - stamp.totals.get(name, 0)) for name in {*totals, *stamp.totals}
        )
        if stamp.format == FORMAT and moved <= _CHANGE_THAT_MATTERS * totals.total():
            return False
        fitted = _fit(store) | {STAMP: msgspec.json.encode(Stamp(token_hex(8), FORMAT, totals))}
        for part, stored in fitted.items():
            transaction.put(Collection.RECOMMENDERS, part, stored)
        return True

    return transact(store, work)


def discard(transaction: Transaction) -> None:
    """The new stamp also makes a fit that is under way start again."""
    for part in PARTS:
        transaction.put(Collection.RECOMMENDERS, part, None)
    transaction.put(Collection.RECOMMENDERS, STAMP, msgspec.json.encode(Stamp(token_hex(8))))


def all_reviews(store: Store) -> Iterator[TaggedReview]:
    for shelf in sorted(shelves(store)):
        for batch in listed(store, key("shelf", *shelf)):
            yield from batch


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


def _fit(store: Store) -> dict[str, bytes | None]:
    # SciPy is slow to import, and most calls fit nothing.
    from ...models.recommendation.blend import Blend
    from ...models.recommendation.packing import pack
    from ...models.recommendation.rcm import Rcm
    from .catalogue import Catalogue

    catalogue = Catalogue.of(store)
    if not catalogue.products:
        return dict.fromkeys(PARTS)
    history = catalogue.history(all_reviews(store), grow=True)
    return {
        CATALOGUE: msgspec.json.encode(catalogue),
        BLEND: pack(Blend.fit(history)),
        RCM: pack(Rcm.fit(history)),
    }
