"""Say why a product might suit a user, from the counts of what its reviewers say."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..ingest.verdicts import PRODUCT
from ..lexicons import aspects_of
from ..queries import totals
from ..queries.profiles import Profile
from ..queries.selection import Selection
from ..queries.totals import Ratings

_FEWEST_PRAISES = 2
_LEAST_SHARE = 0.6
_FEWEST_STARS = 3.5
"""A lower mean rating is no reason to choose a product, so it is not given as one."""
_AspectName = tuple[str, str, str]
"""A category, a language and an aspect's id."""


class _Praise(NamedTuple):
    """An aspect of a product that most of those who mention it praise."""

    aspect: _AspectName
    strength: float
    """The share of praise less that of complaints, which takes a few reviews to approach one."""
    reason: str
    """What to tell a user who cares about the aspect."""


class _ProductReasons(NamedTuple):
    praises: list[_Praise]
    """The strongest comes first."""
    general: str
    """What to tell a user who cares about none of those."""


_NO_COUNTS = _ProductReasons([], "others have reviewed it")


class Reasons:
    """Words the reasons for recommendations. It reads live counts, as `export aspects` does."""

    def __init__(self, selection: Selection, corpus_keys: Mapping[str, int]) -> None:
        """Take, in `corpus_keys`, the key of the corpus with most of each product's reviews."""
        self._corpora = {part.corpus.key: part for part in selection.per_corpus()}
        self._corpus_keys = corpus_keys
        self._known: dict[str, _ProductReasons] = {}

    def load(self, products: Iterable[str]) -> None:
        """Read the counts of those products that have not been read yet, a corpus at a time."""
        by_corpus = defaultdict(list)
        for product in set(products).difference(self._known):
            by_corpus[self._corpus_keys[product]].append(product)
            self._known[product] = _NO_COUNTS
        for key in by_corpus.keys() & self._corpora.keys():
            self._known |= _reasons(replace(self._corpora[key], products=tuple(by_corpus[key])))

    def for_user(self, products: list[str], user: Profile | None) -> list[str]:
        """Give the best reason for each of these products, which must have been loaded."""
        priorities = user.priorities if user else []
        weights = {
            (each.category, each.language, each.aspect_id): each.weight for each in priorities
        }
        reasons = []
        for product in products:
            (praises, best), most = self._known[product], 0.0
            for aspect, strength, reason in praises:
                if aspect in weights and (appeal := weights[aspect] * strength) > most:
                    best, most = reason, appeal
            reasons.append(best)
        return reasons


def _reasons(selection: Selection) -> dict[str, _ProductReasons]:
    # Nobody "cares about overall", so the aspect for the product as a whole is left out.
    corpus, aspects = selection.corpus, aspects_of(selection.db, selection.corpus).specific
    names = {key: (corpus.category, corpus.language, at.aspect_id) for key, at in aspects.items()}
    verdicts, found = totals.grouped_verdicts(selection, PRODUCT, aspects), {}
    for product, ratings in totals.ratings_by_product(selection).items():
        praised = []
        for key, (tally, _) in verdicts.get(product, {}).items():
            reviews = sum(tally)
            if tally.positive >= max(_FEWEST_PRAISES, _LEAST_SHARE * reviews):
                strength = (tally.positive - tally.negative) / (reviews + 5)
                praised.append(
                    (key, strength, f"{tally.positive / reviews:.0%} of {reviews:,} reviews")
                )
        praised.sort(key=lambda each: -each[1])
        praises = [
            _Praise(names[key], strength, f"you care about {aspects[key].name}; {share} praise it")
            for key, strength, share in praised
        ]
        general = (
            f"{share} that mention {aspects[key].name} praise it" for key, _, share in praised
        )
        found[product] = _ProductReasons(praises, next(general, None) or _by_stars(ratings))
    return found


def _by_stars(ratings: Ratings) -> str:
    if not (rated := ratings.rated):
        return "others have reviewed it, and gave no stars"
    if (ratings.stars or 0) < _FEWEST_STARS:
        return _NO_COUNTS.general
    return f"{ratings.stars:.1f} stars from {rated:,} review{'s' * (rated > 1)}"
