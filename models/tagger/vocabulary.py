"""From a word to its vector: a row of its own if it is known, else rows for its spelling."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np

from ..arrays import Floats
from ..text.language import Case, Word

SPELLING_ROWS = 40_000
_SPELT_LETTERS = 12
_VOWELS_AND_DOUBLES = re.compile(r"(?<=.)[aeiouy']|(.)(?=\1)")


def spelling_rows(form: str) -> list[int]:
    """Hashed features of a spelling, most of which survive a typo.

    >>> len(set(spelling_rows("terrible")) & set(spelling_rows("terible")))
    11
    """
    marked = f"<{form[:_SPELT_LETTERS]}>"
    features = [marked[at : at + n] for n in (3, 4) for at in range(len(marked) - n + 1)]
    features.append("consonants " + _VOWELS_AND_DOUBLES.sub("", form))
    features.append("letters " + "".join(sorted(set(form))))
    return [crc32(each.encode(errors="replace")) % SPELLING_ROWS for each in features]


def own_rows(forms: list[str]) -> dict[str, int]:
    return {form: row for row, form in enumerate(forms, SPELLING_ROWS + len(Case))}


class Vocabulary:
    """A table whose rows are the spelling features, the letter cases, then the known forms."""

    def __init__(self, forms: list[str], table: Floats) -> None:
        self.forms = forms
        self.table = table
        self._row = own_rows(forms)
        self._vector = lru_cache(maxsize=60_000)(self._compose)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            table = saved["levels"] * saved["scales"]
            return cls(saved["forms"].tobytes().decode().split("\n"), table)

    def save(self, path: Path) -> None:
        scales = np.abs(self.table).max(axis=1, keepdims=True) / 127 + 1e-12
        levels = np.round(self.table / scales).astype(np.int8)
        forms = np.frombuffer("\n".join(self.forms).encode(), np.uint8)
        np.savez(path, forms=forms, levels=levels, scales=scales)

    def vectors(self, words: Sequence[Word]) -> Floats:
        joined = b"".join(map(self._vector, words))
        return np.frombuffer(joined, np.float32).reshape(-1, self.table.shape[1])

    def _compose(self, word: Word) -> bytes:
        if (row := self._row.get(word.form)) is not None:
            vector = self.table[row]
        else:
            rows = spelling_rows(word.form)
            vector = self.table.take(rows, axis=0).sum(axis=0) / len(rows)
        return bytes(vector + self.table[SPELLING_ROWS + word.case])
