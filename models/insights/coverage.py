"""Choose a few rows that together cover the most, within a budget."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Doubles, Ints

_COST_EXPONENTS = (0, 0.5, 1)
"""A row's gain is divided by its cost to each of these powers, and the best outcome is kept."""
_SWAP_ROUNDS = 3


@dataclass(frozen=True, slots=True)
class Coverage:
    """A sparse matrix: the chance that a row covers a column. Its cells are sorted by row."""

    rows: Ints
    columns: Ints
    chances: Doubles
    """Each is below one."""
    weights: Doubles
    """What each column is worth."""

    def uncovered(self, chosen: list[int]) -> Doubles:
        """Return the expected worth that these rows leave in each column."""
        left = self.weights.copy()
        for row in chosen:
            cells = slice(*self.rows.searchsorted((row, row + 1)))
            left[self.columns[cells]] *= 1 - self.chances[cells]
        return left


def choose(coverage: Coverage, costs: Ints, count: int, budget: int | None = None) -> list[int]:
    """Choose up to `count` rows, the best first: greedily and, within a budget, then by swaps.

    >>> cells = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 2])
    >>> twins_and_a_loner = Coverage(*cells, np.full(5, 0.9), np.ones(3))
    >>> choose(twins_and_a_loner, np.ones(3, int), 2)
    [0, 2]
    """
    search = _Search(coverage, costs, np.inf if budget is None else budget)
    if budget is None:
        return search.fill([], count, exponent=0)
    tries = (
        search.fill(search.swap(search.fill([], count, exponent)), count, 1)
        for exponent in _COST_EXPONENTS
    )
    best = min(tries, key=lambda chosen: coverage.uncovered(chosen).sum())
    return sorted(best, key=lambda row: coverage.uncovered([row]).sum())


@dataclass(frozen=True, slots=True)
class _Search:
    coverage: Coverage
    costs: Ints
    budget: float

    def fill(self, chosen: list[int], count: int, exponent: float) -> list[int]:
        """Add the row that gains most for its cost, until there are `count` or none fits."""
        while len(chosen) < min(count, len(self.costs)):
            gains = self._gains(chosen)
            best = int((gains / (self.costs + 5.0) ** exponent if exponent else gains).argmax())
            if gains[best] < 0:
                break
            chosen = [*chosen, best]
        return chosen

    def swap(self, chosen: list[int]) -> list[int]:
        """Replace each chosen row by the best that would fit in its place, for a few rounds."""
        for _ in range(_SWAP_ROUNDS):
            before = chosen
            for row in before:
                others = [other for other in chosen if other != row]
                chosen = [*others, int(self._gains(others).argmax())]
            if chosen == before:
                break
        return chosen

    def _gains(self, chosen: list[int]) -> Doubles:
        """Return what each row would add, or -1 if it is chosen already or costs too much."""
        cover = self.coverage
        cells = cover.chances * cover.uncovered(chosen)[cover.columns]
        gains = np.bincount(cover.rows, cells, len(self.costs)).astype(np.float64)
        if self.budget < np.inf:
            gains[self.costs > self.budget - self.costs[chosen].sum()] = -1
        gains[chosen] = -1
        return gains
