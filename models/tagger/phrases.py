"""Turn the network's logits into phrases: runs of words, each with a polarity."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..languages import language_for
from ..text.segments import Segments
from ..text.splitting import Role
from ..text.tokens import runs
from .analysis import Analysis, sigmoid
from .card import Card
from .network import CONTINUES, OPINION, POLARITY, TARGET, TERM

_DOUBTFUL = 0.5
"""A word with this share of the threshold is no term alone, but may complete one."""


@dataclass(frozen=True, slots=True)
class Phrases:
    """Phrase `i` is words `first[i]` to `last[i]`, inclusive."""

    first: Ints
    last: Ints
    logits: Floats
    """The mean over each phrase's words."""

    @property
    def polarity(self) -> Ints:
        polarity: Ints = self.logits[:, POLARITY].argmax(axis=1)
        return polarity


def phrases_at(first: Ints, last: Ints, logits: Floats) -> Phrases:
    """Make phrases of runs of words. Each is summed alone, so no rounding depends on the batch."""
    lengths = last - first + 1
    sums = np.add.reduceat(logits.take(runs(first, lengths), axis=0), lengths.cumsum() - lengths)
    return Phrases(first, last, np.divide(sums, lengths[:, None], dtype=np.float32))


def find_terms(analysis: Analysis, card: Card) -> Phrases:
    words, logits = analysis.words, analysis.logits
    term, target = sigmoid(logits[:, TERM]), sigmoid(logits[:, TARGET])
    chance = term + card.target_share * (target - term)
    inside = chance > card.term_threshold * _DOUBTFUL
    joiner = _has_role(words, Role.SYMBOL, Role.DASH, Role.PRONOUN)
    inside &= joiner | (words.role <= Role.CONTRAST)
    first, last = _runs(words, inside, logits[:, CONTINUES] > 0)
    # A term neither starts nor ends with "the", "it" or a dash.
    solid = np.flatnonzero(inside & ~joiner)
    first, last = np.searchsorted(solid, first), np.searchsorted(solid, last, "right") - 1
    first, last = solid[first[first <= last]], solid[last[first <= last]]
    sure = np.append(0, np.cumsum(chance > card.term_threshold))
    remains = sure[last + 1] > sure[first]
    if language_for(card.language).splitting.syllabic:
        remains &= ~_is_piece(analysis, first, last)
    return phrases_at(first[remains], last[remains], logits)


def _is_piece(analysis: Analysis, first: Ints, last: Ints) -> Bools:
    """Say which terms are only an opinion or a word's end, as happens when read by character."""
    logits = phrases_at(first, last, analysis.logits).logits
    is_end = (first == last) & (logits[:, CONTINUES] > 0) & analysis.words.touches[first]
    is_piece: Bools = is_end | (logits[:, OPINION] > 0)
    return is_piece


def find_opinions(analysis: Analysis, card: Card) -> Phrases:
    words, logits = analysis.words, analysis.logits
    inside = sigmoid(logits[:, OPINION]) > card.opinion_threshold
    inside &= ~_has_role(words, Role.COMMA, Role.STOP)
    return phrases_at(*_runs(words, inside, inside), logits)


def _has_role(words: Segments, *roles: Role) -> Bools:
    return np.isin(np.arange(len(Role) + 1), roles)[words.role]


def _runs(words: Segments, inside: Bools, may_continue: Bools) -> tuple[Ints, Ints]:
    continues = inside & may_continue & np.roll(inside, 1)
    continues[words.bounds[:-1]] = False
    return np.flatnonzero(inside & ~continues), np.flatnonzero(inside & ~np.roll(continues, -1))
