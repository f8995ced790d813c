"""Tell opposites apart. To a sentence encoder, "too small" and "too large" are nearly the same."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..languages.by_script import WORDINGS, any_of
from ..languages.east_asian import is_east_asian

_SCALES = list(dict.fromkeys(name for w in WORDINGS for name in w.scales))
_SIZE = _SCALES.index("size")
_END_OF = {
    word: (_SCALES.index(name), sign)
    for w in WORDINGS
    for name, ends in w.scales.items()
    for sign, words in zip((-1, 1), ends, strict=True)
    for word in words.split()
}
_SPACED = "|".join(word for word in _END_OF if not is_east_asian(word))
_JOINED = "|".join(sorted(filter(is_east_asian, _END_OF), key=len, reverse=True))
_WORD = re.compile(rf"\b(?:{_SPACED})\b|(?<![가-힣])(?:{_JOINED})")
_NO_MEASURE = re.compile(any_of(w.not_measures for w in WORDINGS))
_REVERSED_BEFORE = re.compile(f"{any_of(w.reversing for w in WORDINGS)}$")
_RESIZING = re.compile(
    f"(?P<up>{any_of(w.sizing_up for w in WORDINGS)})|{any_of(w.sizing_down for w in WORDINGS)}"
)


def scale_ends(gists: Sequence[str]) -> Floats:
    """Return the end of each scale that each gist names: -1, 1, or 0 for neither or both.

    >>> scale_ends(["the small is too big", "not big enough", "size up", "it leaks"])[:, 0].tolist()
    [1.0, -1.0, -1.0, 0.0]
    """
    found = np.zeros((len(gists), len(_SCALES)), np.float32)
    for row, gist in zip(found, gists, strict=True):
        gist = _NO_MEASURE.sub(" ", gist)
        for word in _WORD.finditer(gist):
            scale, sign = _END_OF[word[0]]
            is_reversed = _REVERSED_BEFORE.search(gist, max(0, word.start() - 40), word.start())
            row[scale] += -sign if is_reversed else sign
        if not row[_SIZE] and (resizing := _RESIZING.search(gist)):
            row[_SIZE] = -1 if resizing["up"] else 1
    return np.sign(found)
