"""Draw the student's batches: noisy sentences, the hard ones more often, packed for an LSTM."""

import numpy as np

from ..arrays import Floats, Ints
from ..tagger.network import OPINION, POLARITY, TARGET, TERM
from ..tagger.steps import fold
from ..tagger.vocabulary import checksum, pair_rows, spelling_rows
from ..text.tokens import runs
from .examples import Examples
from .noise import Noise
from .recipe import Recipe
from .seeds import Seeds

_UNSEEN_PAIRS = 0.15
"""A pair that training never saw lands on some other pair's row, so some do here too."""


class Batches:
    """A sequence of batches, each a function of its number alone, so any process can draw it."""

    def __init__(self, examples: Examples, seeds: Seeds, recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        self._noise = Noise(examples, seeds.forms, recipe.strangers)
        spellings = self._noise.spellings
        own = {form: row for row, form in enumerate(seeds.forms)}
        self._row = np.array([own.get(form, -1) for form in spellings])
        self._light = np.where(self._row < seeds.light, self._row + 1, 0)
        self._checksums = np.array(list(map(checksum, spellings)))
        self._bags = _padded([spelling_rows(form, recipe.spelling_rows) for form in spellings])
        self._odds = _importance(examples, recipe).cumsum(dtype=np.float64)

    def __getitem__(self, number: int) -> dict[str, Ints]:
        recipe, rng = self._recipe, np.random.default_rng([self._recipe.seed, number])
        drawn = np.searchsorted(self._odds, rng.random(recipe.batch_sentences) * self._odds[-1])
        typed = self._noise.type_out(drawn, rng)
        steps = fold(self._light[typed.spelling], typed.bounds)
        order, widths = _pack(steps.bounds, recipe.longest)
        lead = steps.lead[order]
        spelling = typed.spelling[lead]
        unknown = np.flatnonzero(self._row[spelling] < 0)
        typos, meant = self._noise.typos(recipe.batch_sentences // 2, rng)
        batch = {
            "widths": widths,
            "words": self._row[spelling].clip(0),
            "unknown": unknown,
            "spellings": self._bags[spelling[unknown]],
            "cases": typed.case[lead],
            "riders": steps.rider[order],
            "slots": 2 * _inverse(order)[steps.slot // 2] + steps.slot % 2,
            "places": typed.place,
            "sentences": np.repeat(np.arange(len(typed.bounds) - 1), np.diff(typed.bounds)),
            "lengths": np.diff(typed.bounds),
            "typos": self._bags[typos],
            "meant": self._row[meant],
        }
        if recipe.pair_rows:
            touches = self._examples.touches[typed.place]
            pairs = pair_rows(self._checksums[typed.spelling], touches, recipe.pair_rows)[lead]
            others = rng.integers(recipe.pair_rows, size=len(pairs))
            batch["pairs"] = np.where(rng.random(len(pairs)) < _UNSEEN_PAIRS, others, pairs)
        return batch


def _importance(examples: Examples, recipe: Recipe) -> Floats:
    """Most sentences are plain praise. A small network learns more from those with two sides."""
    chances, firsts = examples.chances, examples.bounds[:-1]
    named = np.maximum(chances[:, TERM], chances[:, TARGET])
    held = np.sort(np.maximum.reduceat(chances[:, POLARITY] * named[:, None], firsts), axis=1)
    says_something = np.maximum.reduceat(np.maximum(named, chances[:, OPINION]), firsts)
    importance: Floats = 0.5 + 0.5 * says_something + 3.5 * held[:, 1]
    return importance * (1 + (recipe.gold_weight - 1) * examples.is_gold)


def _pack(bounds: Ints, longest: int) -> tuple[Ints, Ints]:
    """Every sentence's first step, longest sentence first, then every second step, and so on."""
    pieces = -(-np.diff(bounds) // longest)
    firsts = np.repeat(bounds[:-1], pieces) + longest * runs(0 * pieces, pieces)
    lengths = np.diff(firsts, append=bounds[-1])
    firsts = firsts[np.argsort(-lengths, kind="stable")]
    widths = np.bincount(lengths)[::-1].cumsum()[::-1][1:].copy()
    return np.concatenate([firsts[:width] + at for at, width in enumerate(widths)]), widths


def _inverse(order: Ints) -> Ints:
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return inverse


def _padded(bags: list[list[int]]) -> Ints:
    rows = np.zeros((len(bags), max(map(len, bags))), np.int64)
    for number, bag in enumerate(bags):
        rows[number, : len(bag)] = bag
    return rows
