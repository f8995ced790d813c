"""Select the clusters of terms that are mentioned often enough to be aspects."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

from .clustering import Cluster

_LEAST_SHARE = 0.005
_LEAST_TIMES_ROOT = 0.28
_SEEDED_DISCOUNT = 0.5
_LEADING_TERM_SHARE = 0.25


@dataclass
class ClusterSelector:
    """Weighs clusters by their terms, and by the opinions and clauses that imply their seeds."""

    term_weights: dict[str, float]
    implied: Counter[str]
    """How often each opinion word describes no term, or only the product."""
    termless: Counter[str]
    """By seed aspect, the weight of the clauses that are about it and have no term."""

    @cached_property
    def least_weight(self) -> float:
        """The weight that an aspect needs: a share of the total, or more in a small corpus."""
        total = sum(self.term_weights.values())
        return max(2, _LEAST_SHARE * total, _LEAST_TIMES_ROOT * sqrt(total))

    @property
    def least_seeded_weight(self) -> float:
        """The weight that a seed aspect needs, which is less, since shops are known to care."""
        return max(2, _SEEDED_DISCOUNT * self.least_weight)

    def select(self, clusters: list[Cluster], max_aspects: int) -> list[Cluster]:
        """Return the shop's own and any emerging clusters, and then the heaviest of the others.

        Of `max_aspects`, one place is left for the product as a whole. A few more stay free, so
        that an aspect that emerges later displaces none.
        """
        worthy = [each for each in clusters if each.must_be_kept or self._is_heavy(each)]
        worthy.sort(key=lambda each: (not each.must_be_kept, -self._weight(each)))
        return worthy[: max_aspects - 1 - max_aspects // 12]

    def matches_its_seed(self, cluster: Cluster) -> bool:
        """Say whether a cluster is still about the seed aspect that it grew from.

        It is not if other terms have taken it over: "gel" and "lather" are not the bathroom.
        """
        if not cluster.seeds:
            return False
        seed, leader = cluster.seeds[0], self._heaviest_term(cluster)
        leads = leader in seed.all_terms or 2 * self._sum(seed.terms) >= self._sum([leader])
        return leads or seed.user_defined or seed.broad or seed.often_implicit

    def _is_heavy(self, cluster: Cluster) -> bool:
        if self.matches_its_seed(cluster):
            return self._weight(cluster) >= self.least_seeded_weight
        # Rare terms with no common one among them have usually come together by chance.
        leading = self._sum([self._heaviest_term(cluster)])
        least = self.least_weight
        return leading >= _LEADING_TERM_SHARE * least and self._weight(cluster) >= least

    def _heaviest_term(self, cluster: Cluster) -> str:
        return max(cluster.terms, key=lambda term: self.term_weights.get(term, 0), default="")

    def _weight(self, cluster: Cluster) -> float:
        implied = sum(self.implied[word] for seed in cluster.seeds for word in seed.opinions)
        termless = sum(self.termless[seed.key] for seed in cluster.seeds)
        return self._sum(cluster.terms) + max(termless, implied)

    def _sum(self, terms: list[str]) -> float:
        return sum(self.term_weights.get(term, 0) for term in terms)
