"""Draw the student's batches: noisy sentences, the hard ones more often, sorted by length."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..tagger.network import OPINION, POLARITY, TARGET, TERM
from ..tagger.steps import fold
from ..tagger.vocabulary import checksum, pair_rows, spelling_rows
from .examples import Examples
from .noise import Noise, Typed
from .recipe import Recipe
from .seeds import Seeds

_UNSEEN_PAIRS = 0.15
"""A pair that training never saw lands on some other pair's row, so some do here too."""
_BATCHES_PER_POOL = 32
_BLOCKS_PER_BATCH = 6
_LONG = 40


class Batches:
    """Endless batches, each of a few blocks of sentences that have the same number of steps.

    With no padding or packing to allow for, PyTorch runs its fastest LSTM.
    """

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

    def __iter__(self) -> Iterator[dict[str, Ints]]:
        recipe, rng = self._recipe, np.random.default_rng(self._recipe.seed)
        while True:
            luck = rng.random(_BATCHES_PER_POOL * recipe.batch_sentences) * self._odds[-1]
            pool = self._noise.type_out(np.searchsorted(self._odds, luck), rng)
            lengths = np.diff(fold(self._light[pool.spelling], pool.bounds).bounds)
            blocks = _blocks(lengths, _BATCHES_PER_POOL * _BLOCKS_PER_BATCH)
            order = rng.permutation(len(blocks))
            for chosen in np.array_split(order, max(1, len(blocks) // _BLOCKS_PER_BATCH)):
                shapes = np.array([(len(blocks[at]), lengths[blocks[at][0]]) for at in chosen])
                typed = pool.select(np.concatenate([blocks[at] for at in chosen]))
                yield self._batch(typed, rng) | {"shapes": shapes}

    def _batch(self, typed: Typed, rng: np.random.Generator) -> dict[str, Ints]:
        recipe = self._recipe
        steps = fold(self._light[typed.spelling], typed.bounds)
        lead = steps.lead
        spelling = typed.spelling[lead]
        unknown = np.flatnonzero(self._row[spelling] < 0)
        typos, meant = self._noise.typos(recipe.batch_sentences // 2, rng)
        batch = {
            "words": self._row[spelling].clip(0),
            "unknown": unknown,
            "spellings": self._bags[spelling[unknown]],
            "cases": typed.case[lead],
            "riders": steps.rider,
            "slots": steps.slot,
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
    importance[np.isnan(importance)] = recipe.stance_weight
    return importance * (1 + (recipe.gold_weight - 1) * examples.is_gold)


def _blocks(lengths: Ints, count: int) -> list[Ints]:
    """About `count` groups of sentences, each of one length and of about as many steps in all."""
    size = lengths.sum() / count
    alike = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
    return [
        block
        for group in alike
        for block in np.array_split(group, min(len(group), round(lengths[group].sum() / size) or 1))
        # The few longest sentences would take as long as all the rest.
        if len(block) > 2 or lengths[block[0]] <= _LONG
    ]


def _padded(bags: list[list[int]]) -> Ints:
    rows = np.zeros((len(bags), max(map(len, bags))), np.int64)
    for number, bag in enumerate(bags):
        rows[number, : len(bag)] = bag
    return rows
