"""Embed words for the tagger: a known word by its own row, and any other by its spelling."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..text.segments import Segments
from ..text.splitting import Word
from .network import Steps, to_steps

_SPELT_LETTERS = 12
_VOWELS_AND_DOUBLES = re.compile(r"(?<=.)[aeiouy']|(.)(?=\1)")


class Tables(NamedTuple):
    """A step's vector is the sum of a word's (or its spelling's) and a row of each other table."""

    words: Floats
    spellings: Floats
    cases: Floats
    riders: Floats
    """For a function word that shares a step. Row 0 is for none, and the rest the first forms."""
    pairs: Floats
    """Hashed pairs of adjoining characters. Only syllabic languages have any."""


def spelling_rows(form: str, rows: int) -> list[int]:
    """Hash a spelling into rows, most of which survive a typo. Row 0 is kept for padding.

    >>> len(set(spelling_rows("terrible", 20_000)) & set(spelling_rows("terible", 20_000)))
    12
    """
    marked = f"<{form[:_SPELT_LETTERS]}>"
    features = [marked[at : at + n] for n in (3, 4) for at in range(len(marked) - n + 1)]
    features.append("consonants " + _VOWELS_AND_DOUBLES.sub("", form))
    features.append("letters " + "".join(sorted(set(form))))
    return [1 + checksum(feature) % (rows - 1) for feature in features]


def pair_rows(checksums: Ints, touches: Bools, rows: int) -> Ints:
    """Hash each word, with the word or the space just before it, into a row."""
    return (np.roll(checksums, 1) * touches * 1_000_003 + checksums) % rows


def checksum(form: str) -> int:
    return crc32(form.encode(errors="replace"))


class Vocabulary:
    def __init__(self, forms: list[str], tables: Tables) -> None:
        self._forms = forms
        self._tables = tables
        self._row = {form: row for row, form in enumerate(forms)}
        self._spelt = lru_cache(maxsize=30_000)(self._spell)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            tables = Tables(*(saved[name] * saved[f"{name}_scale"] for name in Tables._fields))
            return cls(saved["forms"].tobytes().decode().split("\n"), tables)

    def save(self, path: Path) -> None:
        """Write the tables. Each number is kept in one byte, with a scale for its row."""
        arrays = {"forms": np.frombuffer("\n".join(self._forms).encode(), np.uint8)}
        for name, table in self._tables._asdict().items():
            scale = np.abs(table).max(axis=1, keepdims=True) / 127 + 1e-12
            arrays |= {name: np.round(table / scale).astype(np.int8), f"{name}_scale": scale}
        np.savez(path, allow_pickle=False, **arrays)

    def encode(self, words: Segments) -> tuple[Steps, list[tuple[Floats, Ints]]]:
        """Return the words' steps, and the tables and rows that add up to each step's vector."""
        rows = np.fromiter([self._row.get(word.form, -1) for word in words.distinct], np.int64)
        function_words = np.where(rows < len(self._tables.riders) - 1, rows + 1, 0)
        steps = to_steps(function_words[words.word], words.bounds)
        lookups = [
            (self._vectors(words.distinct, rows), words.word[steps.lead]),
            (self._tables.riders, steps.rider),
        ]
        if len(pairs := self._tables.pairs):
            checksums = np.fromiter([checksum(word.form) for word in words.distinct], np.int64)
            rows = pair_rows(checksums[words.word], words.touches, len(pairs))
            lookups.append((pairs, rows[steps.lead]))
        return steps, lookups

    def _vectors(self, words: Sequence[Word], rows: Ints) -> Floats:
        vectors = self._tables.words.take(rows, axis=0)
        if unknown := np.flatnonzero(rows < 0).tolist():
            vectors[unknown] = [self._spelt(words[at].form) for at in unknown]
        vectors += self._tables.cases[np.fromiter([word.case for word in words], np.int64)]
        return vectors

    def _spell(self, form: str) -> Floats:
        rows = spelling_rows(form, len(self._tables.spellings))
        vector: Floats = self._tables.spellings.take(rows, axis=0).sum(axis=0) / len(rows)
        return vector
