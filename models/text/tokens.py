"""Find the tokens of a batch of texts."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from .boilerplate import without_boilerplate
from .markup import close_up_tags
from .splitting import SplittingRules

_END = " "
"""The chunk that follows each text. No other chunk can hold a space."""


class Tokens(NamedTuple):
    distinct: list[str]
    number: Ints
    """For each token, its index in `distinct`. An empty token ends each text."""
    start: Ints
    end: Ints


def tokenise(texts: Sequence[str], rules: SplittingRules) -> Tokens:
    """Split texts into tokens. The pattern reads each distinct chunk between spaces only once.

    >>> from ..languages.english.splitting import SPLITTING as ENGLISH
    >>> tokens = tokenise(["Soft, so soft"], ENGLISH)
    >>> [tokens.distinct[number] for number in tokens.number], tokens.start.tolist()
    (['Soft', ',', 'so', 'soft', ''], [0, 4, 6, 9, 14])
    """
    texts = list(map(without_boilerplate, texts))
    if ending := rules.unmarked_end:
        texts = [ending.sub("\n", text) for text in texts]
    chunks = [_END]
    for text in texts:
        chunks += close_up_tags(text).split(" ")
        chunks.append(_END)
    distinct_chunks, chunk = _numbered(chunks)
    chunk = chunk[1:]
    widths = _lengths(distinct_chunks) + 1
    places = widths.cumsum() - widths

    # Gaps and tokens alternate, starting with the empty token of the end chunk.
    pieces = ["", "", *rules.token.split(" ".join(distinct_chunks))]
    edges = _lengths(pieces).cumsum()
    starts, ends = edges[0:-1:2], edges[1::2]
    distinct, number = _numbered(pieces[1::2])

    first = np.searchsorted(starts, places)
    counts = np.diff(first, append=len(starts))[chunk]
    token = runs(first[chunk], counts)
    ahead = widths[chunk].cumsum()
    origin = np.maximum.accumulate(np.append(0, ahead * (chunk == 0)))[:-1]
    shift = np.repeat(ahead - origin - (places + widths)[chunk], counts)
    return Tokens(distinct, number[token], starts[token] + shift, ends[token] + shift)


def runs(first: Ints, lengths: Ints) -> Ints:
    """Concatenate the ranges that have these first numbers and lengths.

    >>> runs(np.array([5, 0]), np.array([3, 2])).tolist()
    [5, 6, 7, 0, 1]
    """
    shifts: Ints = np.repeat(first + lengths - lengths.cumsum(), lengths)
    return shifts + np.arange(len(shifts))


def _numbered(items: list[str]) -> tuple[list[str], Ints]:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    numbered = np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))
    return list(numbers), numbered


def _lengths(items: list[str]) -> Ints:
    return np.fromiter(map(len, items), np.int64, len(items))
