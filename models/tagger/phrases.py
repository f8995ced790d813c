"""Turn the network's logits into phrases: runs of words, each with a polarity."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..text.language import Role
from ..text.segments import Segments
from .network import CONTINUES, OPINION, POLARITY, TARGET, TERM

_LIST_LEAN = np.array([-2.5, 0, 2.5], np.float32)
"""Added to polarity logits under "Pros:": it decides a bare noun but not a clear opinion."""


@dataclass(frozen=True, slots=True)
class Phrases:
    """Phrase `i` is words `first[i]` to `last[i]`, inclusive."""

    first: Ints
    last: Ints
    logits: Floats
    """The mean over each phrase's words."""

    @property
    def polarity(self) -> Ints:
        return self.logits[:, POLARITY].argmax(axis=1)  # type: ignore[no-any-return]


def lean_toward_headings(words: Segments, logits: Floats) -> None:
    listed = np.flatnonzero(words.lean)
    logits[listed, POLARITY] += words.lean[listed, None] * _LIST_LEAN


def phrases_at(first: Ints, last: Ints, logits: Floats) -> Phrases:
    """Each is summed on its own, so that rounding never depends on the rest of the batch."""
    lengths = last - first + 1
    offsets = lengths.cumsum() - lengths
    rows = logits[np.arange(lengths.sum()) + np.repeat(first - offsets, lengths)]
    means = np.add.reduceat(rows, offsets) / lengths[:, None].astype(np.float32)
    return Phrases(first, last, means)


def find_terms(words: Segments, logits: Floats, threshold: float) -> Phrases:
    inside = np.maximum(logits[:, TERM], logits[:, TARGET]) > threshold
    joiner = np.isin(words.role, (Role.SYMBOL, Role.DASH, Role.PRONOUN))
    inside &= joiner | (words.role <= Role.CONTRAST)
    first, last = _runs(words, inside, logits[:, CONTINUES] > 0)
    # A term neither starts nor ends with "the", "it" or a dash.
    solid = np.flatnonzero(inside & ~joiner)
    first, last = np.searchsorted(solid, first), np.searchsorted(solid, last, "right") - 1
    remains = first <= last
    return phrases_at(solid[first[remains]], solid[last[remains]], logits)


def find_opinions(words: Segments, logits: Floats, threshold: float) -> Phrases:
    inside = (logits[:, OPINION] > threshold) & ~np.isin(words.role, (Role.COMMA, Role.STOP))
    return phrases_at(*_runs(words, inside, inside), logits)


def _runs(words: Segments, inside: Bools, may_continue: Bools) -> tuple[Ints, Ints]:
    continues = inside & may_continue & np.roll(inside, 1)
    continues[words.bounds[:-1]] = False
    return np.flatnonzero(inside & ~continues), np.flatnonzero(inside & ~np.roll(continues, -1))
