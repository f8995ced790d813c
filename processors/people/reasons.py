"""Why a product might suit a user, in the words of its reviewers' counts."""

from collections.abc import Sequence
from functools import lru_cache

from ...models.scores import Tally
from .. import lexicons
from ..events import Shelf
from ..queries.shelves import mean_of_stars
from ..queries.verdicts import tallies
from ..store.interface import Store, key

_FEWEST_PRAISES = 2
_LEAST_SHARE = 0.6


class Reasons:
    """Reads the live counts, so a reason always agrees with `export aspects`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._names = lru_cache(256)(self._aspect_names)

    def __call__(
        self, products: Sequence[tuple[str, Shelf]], cares: dict[tuple[Shelf, str], float]
    ) -> list[str]:
        """`cares` holds the user's priorities, by shelf and aspect id."""
        homes = {shelf for _, shelf in products}
        names = {at: self._names(at, lexicons.live_version(self._store, at)) for at in homes}
        counted = self._store.counts(
            [
                key(kind, *shelf, product)
                for product, shelf in products
                for kind in ("aspects", "stars")
            ]
        )
        return [
            _praise(tallies(aspects), names[shelf], shelf, cares) or _stars(stars)
            for (_, shelf), aspects, stars in zip(
                products, counted[::2], counted[1::2], strict=True
            )
        ]

    def _aspect_names(self, shelf: Shelf, version: int) -> dict[str, str]:
        """Nobody "cares about overall", so the product as a whole is left out."""
        aspects = lexicons.version(self._store, shelf, version).aspects if version else []
        return {aspect.id: aspect.name for aspect in aspects if not aspect.whole_product}


def _praise(
    judged: dict[str, Tally],
    names: dict[str, str],
    shelf: Shelf,
    cares: dict[tuple[Shelf, str], float],
) -> str | None:
    # Net praise, which takes a few reviews to approach one.
    strength = {
        aspect: (tally.positive - tally.negative) / (sum(tally) + 5)
        for aspect, tally in judged.items()
        if aspect in names and tally.positive >= max(_FEWEST_PRAISES, _LEAST_SHARE * sum(tally))
    }
    if not strength:
        return None
    best = max(strength, key=lambda at: (cares.get((shelf, at), 0) * strength[at], strength[at]))
    reviews = sum(judged[best])
    evidence = f"{judged[best].positive / reviews:.0%} of {reviews:,} reviews"
    if (shelf, best) in cares:
        return f"you care about {names[best]}; {evidence} praise it"
    return f"{evidence} that mention {names[best]} praise it"


def _stars(stars: dict[str, int]) -> str:
    if not (reviews := sum(stars.values())):
        return "others have reviewed it, and gave no stars"
    return f"{mean_of_stars(stars):.1f} stars from {reviews:,} review{'s' * (reviews > 1)}"
