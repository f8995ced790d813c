"""Compare a corpus's counts of terms with those that the previous lexicon was learnt from."""

from collections.abc import Mapping
from math import sqrt

from ..lexicon.lexicon import Baseline

_FEWEST_RECORDED = 3


class Growth:
    """Tells which terms have become commoner than their baseline, by more than chance.

    >>> growth = Growth(Baseline(1000, {"fit": 990, "zip": 10}), {"fit": 900, "zip": 100})
    >>> growth.grew("fit", 2), growth.grew("zip", 4)
    (False, True)
    """

    def __init__(self, baseline: Baseline, counts: Mapping[str, int]) -> None:
        self.baseline = baseline
        self.counts = counts
        self.total = sum(counts.values())

    @property
    def comparable(self) -> bool:
        """Whether the baseline was counted from over half as many mentions as there are now."""
        return self.total < 2 * self.baseline.mentions

    def expected(self, term: str) -> float:
        """Return the count that `term` would have now had nothing changed."""
        if not self.baseline.mentions:
            return self.counts.get(term, 0)
        return self.baseline.terms.get(term, 1) * self.total / self.baseline.mentions

    def grew(self, term: str, factor: float) -> bool:
        """Say whether a term is clearly more than `factor` times as common as it was."""
        bar = factor * self.expected(term)
        return self.counts.get(term, 0) > bar + 1.5 * sqrt(bar)

    def fresh_baseline(self) -> Baseline:
        counts = self.counts.items()
        return Baseline(self.total, {t: count for t, count in counts if count >= _FEWEST_RECORDED})

    def updated_baseline(self, moved: list[str]) -> Baseline:
        """Recount only the terms that changed aspect, so that the others' slow growth adds up."""
        scale = self.baseline.mentions / self.total
        counts = {term: round(self.counts.get(term, 0) * scale) for term in moved}
        recounted = {term: count for term, count in counts.items() if count >= _FEWEST_RECORDED}
        return Baseline(self.baseline.mentions, self.baseline.terms | recounted)
