"""Compare Chinese and Korean clauses by the characters that they share.

The multilingual encoder finds short clauses in these languages much alike, whatever they say.
Their spelling makes up for it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import log
from zlib import crc32

import numpy as np

from ..arrays import Floats, unit
from ..languages.by_script import WORDINGS
from .wording import specific_words

_WIDTH = 512
"""The number of columns that characters are hashed into."""
_WEIGHTS = {re.compile(w.script): w.spelling_weight for w in WORDINGS if w.script}


def spelling_weight(gists: Sequence[str]) -> float:
    """Return the weight of spelling beside the encoder's 1: zero unless most gists need it."""
    for script, weight in _WEIGHTS.items():
        if 2 * sum(bool(script.search(gist)) for gist in gists) > len(gists):
            return weight
    return 0


class Spelling:
    """Embeds gists by their spelling. What is rare in the given corpus of gists weighs most.

    >>> gists = ["배송이 늦어요", "배송 느림", "색깔이 예뻐요"]
    >>> late, slow, pretty = Spelling(gists).vectors(gists)
    >>> bool(late @ slow > late @ pretty)
    True
    """

    def __init__(self, corpus: Sequence[str]) -> None:
        self._size = len(corpus)
        self._counts = Counter(feature for gist in corpus for feature in _features(gist))

    def vectors(self, gists: Sequence[str]) -> Floats:
        """Hash each gist's characters, or Korean words' openings, into a unit TF-IDF vector."""
        vectors = np.zeros((len(gists), _WIDTH), np.float32)
        for row, gist in zip(vectors, gists, strict=True):
            for feature in sorted(_features(gist)):
                sign, column = divmod(crc32(feature.encode()) % (2 * _WIDTH), _WIDTH)
                row[column] += (2 * sign - 1) * log(1 + self._size / (self._counts[feature] + 5))
        return unit(vectors)


def _features(gist: str) -> set[str]:
    return {word[:size] for word in specific_words(gist) for size in (1, 2)}
