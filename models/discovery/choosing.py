"""Which groups of terms deserve to be aspects."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

from .grouping import Group

_SHARE = 0.005
_THIN_DATA = 0.28
_FAMILIAR = 0.5
_BACKBONE = 0.25


@dataclass
class Scales:
    """Weighs groups by their terms, and by the opinions that imply their anchors."""

    weights: dict[str, float]
    implied: Counter[str]
    unnamed: Counter[str]
    """By anchor, the weight of the clauses that are about it and have no term."""

    @cached_property
    def floor(self) -> float:
        """The weight that makes an aspect: a fixed share, or more where it could be chance."""
        total = sum(self.weights.values())
        return max(2, _SHARE * total, _THIN_DATA * sqrt(total))

    @property
    def familiar_floor(self) -> float:
        """Less evidence is needed for an aspect that shops are known to care about."""
        return max(2, _FAMILIAR * self.floor)

    def choose(self, groups: list[Group], max_aspects: int) -> list[Group]:
        """The shop's own and any new theme first, then the heaviest.

        One place is for the product itself. A few stay free, so that a new theme displaces none.
        """
        worthy = [group for group in groups if group.is_certain or self._is_heavy(group)]
        worthy.sort(key=lambda group: (not group.is_certain, -self._weight(group)))
        return worthy[: max_aspects - 1 - max_aspects // 12]

    def is_familiar(self, group: Group) -> bool:
        """Not if other terms have taken it over: "gel" and "lather" are not the bathroom."""
        if not group.anchors:
            return False
        head, leader = group.anchors[0], self._leader(group)
        in_charge = leader in head.all_terms or 2 * self._sum(head.terms) >= self._sum([leader])
        return in_charge or head.own or head.broad or head.unspoken

    def _is_heavy(self, group: Group) -> bool:
        if self.is_familiar(group):
            return self._weight(group) >= self.familiar_floor
        # Rare terms with no common one among them are a heap, not a theme.
        has_backbone = self._sum([self._leader(group)]) >= _BACKBONE * self.floor
        return has_backbone and self._weight(group) >= self.floor

    def _leader(self, group: Group) -> str:
        return max(group.terms, key=lambda term: self.weights.get(term, 0), default="")

    def _weight(self, group: Group) -> float:
        opinions = (word for anchor in group.anchors for word in anchor.opinions)
        unnamed = sum(self.unnamed[anchor.key] for anchor in group.anchors)
        return self._sum(group.terms) + max(unnamed, sum(self.implied[word] for word in opinions))

    def _sum(self, terms: list[str]) -> float:
        return sum(self.weights.get(term, 0) for term in terms)
