"""Why a product might suit a user, in the words of its reviewers' counts."""

from dataclasses import replace

from ..lexicons import aspects_of
from ..queries.counts import CorpusCounts, product_counts
from ..queries.profiles import Profile
from ..queries.selection import Selection

_FEWEST_PRAISES = 2
_LEAST_SHARE = 0.6


class Reasons:
    """Reads the live counts, so a reason always agrees with `export aspects`."""

    def __init__(self, selection: Selection) -> None:
        self._corpora = {own.corpus.key: own for own in selection.each()}
        self._counts: dict[str, CorpusCounts | None] = {}
        # Nobody "cares about overall", so the product as a whole is left out.
        self._fixable: dict[int, set[str]] = {}

    def __call__(self, homes: dict[str, int], user: Profile | None) -> list[str]:
        """`homes` has the key of each product's corpus."""
        for key in set(homes.values()) & self._corpora.keys():
            new = tuple(at for at, home in homes.items() if home == key and at not in self._counts)
            if new:
                own = self._corpora[key]
                found = product_counts(replace(own, products=new)).items()
                self._counts |= {at: next(iter(each.categories), None) for at, each in found}
                fixable = aspects_of(own.db, own.corpus).fixable.values()
                self._fixable[key] = {each.aspect_id for each in fixable}
        priorities = user.priorities if user else []
        cares = {(each.category, each.language, each.aspect_id): each.weight for each in priorities}
        return [
            _praise(counts, self._fixable[home], cares) or _stars(counts)
            if (counts := self._counts.get(product)) and counts.reviews
            else "others have reviewed it"
            for product, home in homes.items()
        ]


def _praise(
    counts: CorpusCounts, fixable: set[str], cares: dict[tuple[str, str, str], float]
) -> str | None:
    ranked = []
    for each in counts.aspects:
        reviews = each.positive + each.neutral + each.negative
        enough = each.positive >= max(_FEWEST_PRAISES, _LEAST_SHARE * reviews)
        if enough and each.aspect_id in fixable:
            # Net praise, which takes a few reviews to approach one.
            strength = (each.positive - each.negative) / (reviews + 5)
            care = cares.get((counts.category, counts.language, each.aspect_id), 0)
            ranked.append((care * strength, strength, reviews, each))
    if not ranked:
        return None
    cared_for, _, reviews, best = max(ranked, key=lambda row: row[:2])
    evidence = f"{best.positive / reviews:.0%} of {reviews:,} reviews"
    if cared_for:
        return f"you care about {best.aspect}; {evidence} praise it"
    return f"{evidence} that mention {best.aspect} praise it"


def _stars(counts: CorpusCounts) -> str:
    if not (rated := counts.rated):
        return "others have reviewed it, and gave no stars"
    return f"{counts.ratings.stars:.1f} stars from {rated:,} review{'s' * (rated > 1)}"
