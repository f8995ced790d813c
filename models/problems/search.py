"""Rank clauses by how surely they say something.

Word pieces choose a few hundred candidates, and the encoder reads only those. The best hits then
join the query, which finds wordings that have no word in common with it.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..arrays import Bools, Doubles, Embed, Floats, Ints, unit
from ..discovery.word_pieces import WordPieces
from .opposites import scale_ends
from .wording import Gist

_FIRST_ROUND, _SECOND_ROUND = 130, 80
"""How many clauses the encoder reads, unless more hits are wanted."""
_BEST_HITS = 4
"""How many of the first round's best hits join the query."""
_FEEDBACK = 2.5
"""Their weight, beside the query's 1."""
_SIDE_IN_CANDIDATES = 0.15
"""How much a clause's polarity counts in choosing candidates."""
_SIDE_IN_SCORE = 0.08
"""How much it counts in the final score."""
_EXACT = 0.15
"""What a clause gains for having all the query's words."""
_OPPOSITE = 0.2
"""What it loses for saying the opposite, as "too large" does of "too small"."""
_PRAISE_IN_CANDIDATES, _PRAISE_IN_SCORE = 1.0, 0.25
"""What praise loses if the query is a complaint. Words alone cannot tell "easy" from "not easy"."""
_SHARE_OF_PIECES = 0.3
_COMMONEST_WEIGHT = 1.5


def rank(
    query: str,
    is_complaint: bool,
    clauses: Sequence[str],
    sides: Floats,
    exact: Bools,
    wanted: int,
    pieces: WordPieces,
    embed: Embed,
) -> dict[int, float]:
    """Score the clauses that are likeliest to say `query`, from about 0 to 1, by their rows.

    `sides` runs from -1 for a complaint to 1 for praise. `exact` marks those with its words.
    """
    gist, bags = Gist(), Bags(clauses, pieces)
    asked = _blended(embed([gist(query)])[0], bags.mean_of(query))
    ends = scale_ends([gist(query)])[0]
    contradicts = is_complaint & (sides >= 1) & ~exact
    crude = bags.likeness_to(query) + exact - _PRAISE_IN_CANDIDATES * contradicts
    # Until the hits show which side the query takes, complaints are favoured: they are the rarer.
    rows = _best(crude - _SIDE_IN_CANDIDATES * np.minimum(sides, 0), _FIRST_ROUND + 2 * wanted)

    def read(some: Ints) -> tuple[Floats, Floats]:
        gists = [gist(clauses[row]) for row in some]
        is_opposite = (scale_ends(gists) * ends < 0).any(axis=1)
        bonus = (
            _EXACT * exact[some] - _OPPOSITE * is_opposite - _PRAISE_IN_SCORE * contradicts[some]
        )
        return _blended(embed(gists), bags.means[some]), np.asarray(bonus, np.float32)

    vectors, bonus = read(rows)
    best = _best(vectors @ asked + bonus, _BEST_HITS)
    side = float(sides[rows[best]].mean())
    best = _best(vectors @ asked + bonus + _SIDE_IN_SCORE * side * sides[rows], _BEST_HITS)
    crude += 2 * bags.likeness_to_rows(rows[best]) + 2 * _SIDE_IN_CANDIDATES * side * sides
    crude[rows] = -np.inf
    more = _best(crude, min(_SECOND_ROUND + wanted // 2, len(clauses) - len(rows)))
    vectors, bonus = map(np.concatenate, zip((vectors, bonus), read(more), strict=True))
    rows = np.append(rows, more)

    # A hit counts by how near it is to the query, so that a search with no true hit does not drift.
    nearness = np.maximum(vectors[best] @ asked, 0)
    widened = unit(asked + _FEEDBACK * (nearness @ vectors[best]) / len(best))
    scores = vectors @ widened + bonus + _SIDE_IN_SCORE * (side * sides[rows] - abs(side))
    return dict(zip(rows.tolist(), scores.tolist(), strict=True))


class Bags:
    """Represents clauses as bags of word pieces, in which the rarer pieces weigh more."""

    def __init__(self, clauses: Sequence[str], pieces: WordPieces) -> None:
        from scipy.sparse import csr_array

        self._pieces, bags = pieces, [pieces.of(clause) or [0] for clause in clauses]
        self._starts = np.cumsum([0, *map(len, bags)])
        flat = np.fromiter(chain.from_iterable(bags), np.int64)
        self._used, self._column, counts = np.unique(flat, return_inverse=True, return_counts=True)
        self._weights = np.maximum(np.log(len(bags) / (counts + 3)), _COMMONEST_WEIGHT)
        self._vectors = pieces.vectors(self._used)
        held = self._weights[self._column].astype(np.float32), self._column, self._starts
        self.means = unit(csr_array(held) @ self._vectors)

    def mean_of(self, query: str) -> Floats:
        """Return the weighted mean of a query's word pieces, as a unit vector."""
        weights, vectors = self._weighed(query)
        return unit(weights.astype(np.float32) @ vectors)

    def likeness_to(self, query: str) -> Floats:
        """Score each clause against a query, by their means and by each piece's nearest match."""
        weights, vectors = self._weighed(query)
        likeness = self.means @ self.mean_of(query)
        for weight, alike in zip(weights / weights.sum(), vectors @ self._vectors.T, strict=True):
            likeness += weight * np.maximum.reduceat(alike[self._column], self._starts[:-1])
        return likeness

    def likeness_to_rows(self, rows: Ints) -> Floats:
        """Score each clause against the mean of the clauses in these rows."""
        return self.means @ unit(self.means[rows].sum(axis=0))

    def _weighed(self, query: str) -> tuple[Doubles, Floats]:
        own = np.array(self._pieces.of(query), np.int64)
        at = np.searchsorted(self._used, own).clip(max=len(self._used) - 1)
        weights = np.where(self._used[at] == own, self._weights[at], self._weights.max())
        return weights, self._pieces.vectors(own)


def _blended(encoded: Floats, of_pieces: Floats) -> Floats:
    """Join the encoder's vectors to those of word pieces.

    The multilingual encoder alone finds short Korean clauses alike, whatever they say.
    """
    weighed = (1 - _SHARE_OF_PIECES) ** 0.5 * encoded, _SHARE_OF_PIECES**0.5 * of_pieces
    return np.concatenate(weighed, axis=-1)


def _best(scores: Floats | Doubles, count: int) -> Ints:
    return np.argsort(-scores, kind="stable")[:count]
