"""Make clean sentences look as people type them: typos, shouting, and missing full stops."""

import random
import string

import numpy as np

from ..arrays import Ints
from ..text.language import Case
from .examples import Examples

_TYPOS_PER_WORD = 16
_TYPO_RATE, _SHOUTED, _ALL_LOWER_CASE, _RUN_ON, _NO_FULL_STOP = 0.04, 0.03, 0.1, 0.06, 0.1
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


class Noise:
    """Draws a fresh noisy copy of the examples for each epoch."""

    def __init__(self, examples: Examples, known: list[str], seed: int) -> None:
        self._examples = examples
        self._rng = np.random.default_rng(seed)
        self.spellings = list(examples.forms)
        """Every form, then the misspellings: what the drawn word numbers refer to."""
        self._typos = np.tile(np.arange(len(self.spellings))[:, None], _TYPOS_PER_WORD)
        rng, is_known = random.Random(seed), set(known)
        self._is_known = np.array([form in is_known for form in examples.forms])
        for number, form in enumerate(examples.forms):
            for slot in range(_TYPOS_PER_WORD if form in is_known else 0):
                typo = misspell(form, rng)
                if typo not in is_known or "'" in form:
                    self._typos[number, slot] = len(self.spellings)
                    self.spellings.append(typo)
        self._is_full_stop = np.array([form in ".!" for form in examples.forms])

    def sample_typos(self) -> list[tuple[str, str]]:
        """Pairs of a spelling and the known word that it means, the commoner words more often."""
        forms = self._examples.forms
        weights = np.bincount(self._examples.form, minlength=len(forms)).clip(0, 3000) ** 0.6
        weights *= self._is_known
        meant = self._rng.choice(len(forms), len(self.spellings), p=weights / weights.sum())
        typos = self._typos[meant, self._rng.integers(_TYPOS_PER_WORD, size=len(meant))]
        return [(self.spellings[typo], forms[n]) for typo, n in zip(typos, meant, strict=True)]

    def draw(self) -> tuple[Ints, Ints, Ints, Ints]:
        """Each word's place in the examples, its spelling and its case; then sentence bounds."""
        examples, rng = self._examples, self._rng
        order = rng.permutation(len(examples.bounds) - 1)
        first, stop = examples.bounds[order], examples.bounds[order + 1]
        chance = rng.random(len(order))
        has_stop = self._is_full_stop[examples.form[stop - 1]] & (stop - first > 1)
        lengths = stop - first - (has_stop & (chance < _RUN_ON + _NO_FULL_STOP))
        ends = lengths.cumsum()
        place = np.arange(ends[-1]) + np.repeat(first - ends + lengths, lengths)

        spelling, case = examples.form[place], examples.case[place]
        typos = np.flatnonzero(rng.random(len(place), np.float32) < _TYPO_RATE)
        spelling[typos] = self._typos[spelling[typos], typos % _TYPOS_PER_WORD]
        style = rng.random(len(order))
        case[np.repeat((style < _ALL_LOWER_CASE) | np.roll(chance < _RUN_ON, 1), lengths)] = 0
        is_word = np.array([len(form) > 1 and form[0].isalpha() for form in examples.forms])
        case[np.repeat(style > 1 - _SHOUTED, lengths) & is_word[examples.form[place]]] = Case.UPPER
        return place, spelling, case, np.unique([0, ends[-1], *ends[chance >= _RUN_ON].tolist()])
