"""Score clauses against facets, each of which is a logistic model over a clause's words.

Weights are whole numbers of tenths, so a clause's sum is exact and the same in any batch.
"""

from array import array
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats, Ints
from ..languages.east_asian import known_words_in
from .lexicon import Facet

SEED_FACETS = Path(__file__).with_name("familiar-facets.npz")
"""Published lexicons refer to these by name, so other weights need other names."""
TENTHS = 10
_BETWEEN_CLAUSES = "\0"
_CLAUSES_AT_ONCE = 1000
_REMEMBERED_TOKENS = 30_000


class FacetTable(NamedTuple):
    """The weights of the seed facets, with a column for each."""

    names: list[str]
    words: list[str]
    """The vocabulary, in normal form."""
    pairs: Ints
    """For each pair of adjoining words, the first's row times the number of words, plus the
    second's; in order."""
    weights: Ints
    """In tenths: a row for each word, then a row for each pair, then the biases."""

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a table that `save` wrote."""
        with np.load(path) as saved:
            names, words = (saved[key].tobytes().decode().split("\n") for key in ("names", "words"))
            return cls(names, words, saved["pairs"], saved["weights"])

    def save(self, path: Path) -> None:
        """Write the table as a compressed NumPy archive, with a byte for each weight."""
        names, words = (np.frombuffer("\n".join(each).encode(), np.uint8) for each in self[:2])
        weights = self.weights.astype(np.int8)
        np.savez_compressed(path, names=names, words=words, pairs=self.pairs, weights=weights)


@cache
def seed_facet_table() -> FacetTable:
    """Load the bundled weights of the seed facets, once."""
    return FacetTable.load(SEED_FACETS)


class FacetScorer:
    """Scores clauses against many facets at once. Words that are `excluded` have no weight.

    >>> facets = [Facet("price", -1, {"cheap": 3}), Facet("fit", -1, {"tight": 2.5})]
    >>> FacetScorer(facets).logits(["Cheap!", "far too tight"]).tolist()
    [[2.0, -1.0], [-1.0, 1.5]]
    """

    def __init__(self, facets: Sequence[Facet], excluded: Container[str] = ()) -> None:
        is_used = any(facet.seed_aspect for facet in facets)
        empty = FacetTable([], [], np.zeros(0, np.int64), np.zeros((1, 0), np.int64))
        table = seed_facet_table() if is_used else empty
        self._seed_words, self._pairs = len(table.words), np.append(table.pairs, 1 << 62)
        rows = dict(zip(table.words, range(len(table.words)), strict=True))
        own = dict.fromkeys(word for facet in facets for word in facet.weights if word not in rows)
        rows.update((word, len(table.weights) + at) for at, word in enumerate(own))
        self._unknown = len(table.weights) + len(own)
        self._weights = np.zeros((self._unknown + 1, len(facets)), np.int16)
        for column, facet in zip(self._weights.T, facets, strict=True):
            if facet.seed_aspect in table.names:
                column[: len(table.weights)] = table.weights[
                    :, table.names.index(facet.seed_aspect)
                ]
            added = np.array([facet.bias, *facet.weights.values()]).clip(-1000, 1000) * TENTHS
            places = [len(table.weights) - 1, *map(rows.__getitem__, facet.weights)]
            column[places] += added.round().astype(np.int16)
        kept = (
            {word: row for word, row in rows.items() if word not in excluded} if excluded else rows
        )
        self._rows = _TokenRows(kept, self._unknown, bias=len(table.weights) - 1)

    def logits(self, clauses: Sequence[str]) -> Floats:
        """Return a logit for each clause and facet. Above 0, the clause likely speaks of it."""
        logits = np.empty((len(clauses), self._weights.shape[1]), np.float32)
        for at in range(0, len(clauses), _CLAUSES_AT_ONCE):
            logits[at : at + _CLAUSES_AT_ONCE] = self._sums(clauses[at : at + _CLAUSES_AT_ONCE])
        logits /= TENTHS
        return logits

    def _sums(self, clauses: Sequence[str]) -> Ints:
        # Each clause starts with a token of its own, whose row holds the biases.
        safe = [clause.replace(_BETWEEN_CLAUSES, " ") for clause in clauses]
        joined = f" {_BETWEEN_CLAUSES} ".join(["", *safe])
        # With fewer distinct tokens, fewer need working out.
        tokens = joined.lower().replace(",", " ").replace(".", " ").split()
        rows = np.frombuffer(b"".join(map(self._rows.__getitem__, tokens)), np.int64)
        keys = np.where(rows < self._seed_words, rows, -(1 << 31))
        keys = np.roll(keys, 1) * self._seed_words + keys
        keys[0] = -1
        # Searching in order is quicker, sorting included, as the branches are then foreseeable.
        order = keys.argsort()
        found = np.empty_like(order)
        found[order] = np.searchsorted(self._pairs, keys[order])
        pair_rows = np.where(self._pairs[found] == keys, self._seed_words + found, self._unknown)
        weights = self._weights.take(rows, axis=0) + self._weights.take(pair_rows, axis=0)
        starts = np.flatnonzero(rows == self._rows.bias)
        sums: Ints = np.add.reduceat(weights, starts, dtype=np.int32)
        return sums


class _TokenRows(dict[str, bytes]):
    """The rows of the words in each stretch of text between spaces, worked out when first met.

    They are kept as packed integers, since joining bytes is the quickest way to make an array.
    """

    def __init__(self, rows: dict[str, int], unknown: int, bias: int) -> None:
        self._rows, self._unknown, self.bias = rows, unknown, bias

    def __missing__(self, token: str) -> bytes:
        words = known_words_in(token, self._rows)
        rows = [self._rows.get(word, self._unknown) for word in words]
        if len(self) > _REMEMBERED_TOKENS:
            self.clear()
        self[token] = packed = array(
            "q", [self.bias] if token == _BETWEEN_CLAUSES else rows
        ).tobytes()
        return packed
