"""Vectors of the characters in Chinese and Korean clauses.

The multilingual encoder finds short clauses in these scripts much alike, whatever they say. Shared
characters make up for it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import log
from zlib import crc32

import numpy as np

from ..arrays import Floats, unit
from .wording import telling_words

_WIDTH = 512
_WEIGHTS = {re.compile("[\uac00-\ud7a3]"): 1.8, re.compile("[\u3400-\u9fff]"): 0.8}


def spelling_vectors(gists: Sequence[str]) -> Floats:
    """Hash each gist's characters, or Korean words' openings, into a unit TF-IDF vector.

    >>> late, slow, pretty = spelling_vectors(["배송이 늦어요", "배송 느림", "색깔이 예뻐요"])
    >>> bool(late @ slow > late @ pretty)
    True
    """
    features = [{word[:size] for word in telling_words(gist) for size in (1, 2)} for gist in gists]
    counts = Counter(feature for own in features for feature in own)
    vectors = np.zeros((len(gists), _WIDTH), np.float32)
    for row, own in zip(vectors, features, strict=True):
        for feature in sorted(own):
            sign, column = divmod(crc32(feature.encode()) % (2 * _WIDTH), _WIDTH)
            row[column] += (2 * sign - 1) * log(1 + len(gists) / (counts[feature] + 5))
    return unit(vectors)


def spelling_weight(gists: Sequence[str]) -> float:
    """Return the weight of spelling beside the encoder's 1: zero unless most gists need it."""
    for script, weight in _WEIGHTS.items():
        if 2 * sum(bool(script.search(gist)) for gist in gists) > len(gists):
            return weight
    return 0
