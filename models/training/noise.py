"""Make clean sentences look as people type them: typos, shouting, and missing full stops."""

import random
import string
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..text.splitting import Case
from ..text.tokens import runs
from .examples import Examples

_TYPOS_PER_WORD = 12
_TYPO_RATE, _SHOUTED, _ALL_LOWER_CASE, _RUN_ON, _NO_FULL_STOP = 0.03, 0.03, 0.1, 0.06, 0.1
_VOWELS = "aeiou"


def misspell(form: str, rng: random.Random) -> str:
    if "'" in form:
        return form.replace("'", "")
    if len(form) < 4 or not form.isalpha():
        return form
    at = rng.randrange(1, len(form))
    head, letter, tail = form[:at], form[at], form[at + 1 :]
    if letter == head[-1]:
        return head + tail
    other = rng.choice(_VOWELS if letter in _VOWELS else string.ascii_lowercase)
    slips = (tail, tail, letter * 2 + tail, other + tail, letter + other + tail)
    return head + rng.choice((*slips, tail[:1] + letter + tail[1:]))


class NoisySentences(NamedTuple):
    """Sentences with noise added. Every array but `bounds` has an item for each word."""

    place: Ints
    """The word's position in the examples."""
    spelling: Ints
    case: Ints
    bounds: Ints

    def select(self, sentences: Ints) -> "NoisySentences":
        lengths = np.diff(self.bounds)[sentences]
        words = runs(self.bounds[sentences], lengths)
        bounds = np.append(0, lengths.cumsum())
        return NoisySentences(self.place[words], self.spelling[words], self.case[words], bounds)


class Noise:
    def __init__(self, examples: Examples, known: list[str], swap_rate: float) -> None:
        self._examples = examples
        self._swap_rate = swap_rate
        self.spellings = list(examples.forms)
        """Every form, then the misspellings: what the drawn word numbers refer to."""
        self._typos = np.tile(np.arange(len(self.spellings))[:, None], _TYPOS_PER_WORD)
        rng, is_known = random.Random(0), set(known)
        for number, form in enumerate(examples.forms):
            for slot in range(_TYPOS_PER_WORD if form in is_known else 0):
                typo = misspell(form, rng)
                if typo != form and (typo not in is_known or "'" in form):
                    self._typos[number, slot] = len(self.spellings)
                    self.spellings.append(typo)
        self._is_full_stop = np.array([form in (".", "!") for form in examples.forms])
        self._is_word = np.array([form[:1].isalpha() for form in examples.forms])
        self._can_shout = self._is_word & [len(form) > 1 for form in examples.forms]
        counts = np.bincount(examples.form, minlength=len(examples.forms))
        weights = counts.clip(0, 3000) ** 0.6 * [form in is_known for form in examples.forms]
        self._known = np.repeat(np.arange(len(counts)), np.ceil(weights).astype(int))

    def typos(self, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Draw misspellings and the known words that they mean, the commoner words more often."""
        meant = rng.choice(self._known, count)
        return self._typos[meant, rng.integers(_TYPOS_PER_WORD, size=count)], meant

    def add_noise(self, sentences: Ints, rng: np.random.Generator) -> NoisySentences:
        examples = self._examples
        first, stop = examples.bounds[sentences], examples.bounds[sentences + 1]
        ending, style = rng.random((2, len(sentences)))
        runs_on = ending < _RUN_ON
        has_stop = self._is_full_stop[examples.form[stop - 1]] & (stop - first > 1)
        lengths = stop - first - (has_stop & (ending < _RUN_ON + _NO_FULL_STOP))
        place = runs(first, lengths)

        spelling, case = examples.form[place], examples.case[place]
        lowered = np.repeat((style < _ALL_LOWER_CASE) | np.roll(runs_on, 1), lengths)
        case[lowered & (case != Case.NONE)] = Case.LOWER
        case[np.repeat(style > 1 - _SHOUTED, lengths) & self._can_shout[spelling]] = Case.UPPER
        luck = rng.random(len(place), np.float32)
        swapped = np.flatnonzero((luck > 1 - self._swap_rate) & self._is_word[spelling])
        spelling[swapped] = rng.integers(len(examples.forms), size=len(swapped))
        slips = np.flatnonzero(luck < _TYPO_RATE)
        spelling[slips] = self._typos[spelling[slips], slips % _TYPOS_PER_WORD]
        ends = lengths.cumsum()
        return NoisySentences(
            place, spelling, case, np.concatenate([[0], ends[:-1][~runs_on[:-1]], ends[-1:]])
        )
