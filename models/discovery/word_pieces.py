"""An encoder's first layer alone: a vector for each piece of a word, whatever its context."""

import re
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from ..arrays import Floats, Ints, unit
from ..languages.by_script import STOP_WORDS

_WORD = re.compile(r"[^\W_]{1,60}(?:['’][a-z]{1,2}\b)?")


class WordPieces:
    """Embeds words by table look-up: far cruder than the encoder, and a thousand times as quick."""

    def __init__(self, tokenizer: Tokenizer, table: Floats) -> None:
        self._tokenizer, self._table = tokenizer, table[: tokenizer.get_vocab_size()]
        self._mean = self._table[:: len(self._table) // 2000 + 1].mean(axis=0)
        self._of_word = lru_cache(100_000)(self._split)

    def of(self, text: str) -> list[int]:
        """The distinct pieces of a text's content words."""
        return list(dict.fromkeys(chain.from_iterable(map(self._of_word, _WORD.findall(text)))))

    def vectors(self, pieces: Ints) -> Floats:
        return unit(self._table[pieces] - self._mean)

    def words_like(self, word: str, most: int) -> dict[str, float]:
        """The pieces that are nearest to a word, spelt out, each with its cosine."""
        wanted = unit(self.vectors(np.array(self.of(word), np.int64)).sum(axis=0))
        alike = (self._table @ wanted - self._mean @ wanted) / self._lengths
        nearest = np.argpartition(-alike, min(most, len(alike) - 1))[:most].tolist()
        spelt = ((self._tokenizer.id_to_token(at) or "", float(alike[at])) for at in nearest)
        words = ((piece.removeprefix("▁").lower(), cosine) for piece, cosine in spelt)
        return {word: cosine for word, cosine in words if word.isalnum() and word not in STOP_WORDS}

    @cached_property
    def _lengths(self) -> Floats:
        squares = np.einsum("ij,ij->i", self._table, self._table) - 2 * (self._table @ self._mean)
        return np.asarray(np.sqrt(np.maximum(squares + self._mean @ self._mean, 1e-9)))

    def _split(self, word: str) -> list[int]:
        if (word := word.lower().replace("’", "'")) in STOP_WORDS:
            return []
        return list(self._tokenizer.encode(word, add_special_tokens=False).ids)
