"""Draw the student's batches: noisy sentences, the hard ones more often, sorted by length."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..tagger.network import OPINION, POLARITY, TARGET, TERM, to_steps
from ..tagger.vocabulary import checksum, pair_rows, spelling_rows
from .embeddings import InitialEmbeddings
from .examples import Examples
from .noise import Noise, NoisySentences
from .recipe import Recipe

_UNSEEN_PAIRS = 0.15
"""A pair that training never saw lands on some other pair's row, so some do here too."""
_BATCHES_PER_POOL = 32
_BLOCKS_PER_BATCH = 6
_LONG = 40


class Batches:
    """Endless batches, each of a few blocks of sentences that have the same number of steps.

    With no padding or packing to allow for, PyTorch runs its fastest LSTM.
    """

    def __init__(self, examples: Examples, initial: InitialEmbeddings, recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        self._noise = Noise(examples, initial.forms, recipe.swap_rate)
        spellings = self._noise.spellings
        own = {form: row for row, form in enumerate(initial.forms)}
        self._row = np.array([own.get(form, -1) for form in spellings])
        self._function_word = np.where(self._row < initial.function_words, self._row + 1, 0)
        self._checksums = np.array(list(map(checksum, spellings)))
        self._bags = _padded([spelling_rows(form, recipe.spelling_rows) for form in spellings])
        self._odds = _importance(examples, recipe).cumsum(dtype=np.float64)

    def __iter__(self) -> Iterator[dict[str, Ints]]:
        recipe, rng = self._recipe, np.random.default_rng(self._recipe.seed)
        while True:
            luck = rng.random(_BATCHES_PER_POOL * recipe.batch_sentences) * self._odds[-1]
            pool = self._noise.add_noise(np.searchsorted(self._odds, luck), rng)
            lengths = np.diff(to_steps(self._function_word[pool.spelling], pool.bounds).bounds)
            blocks = _blocks(lengths, _BATCHES_PER_POOL * _BLOCKS_PER_BATCH)
            order = rng.permutation(len(blocks))
            for chosen in np.array_split(order, max(1, len(blocks) // _BLOCKS_PER_BATCH)):
                shapes = np.array([(len(blocks[at]), lengths[blocks[at][0]]) for at in chosen])
                noisy = pool.select(np.concatenate([blocks[at] for at in chosen]))
                yield self._batch(noisy, rng) | {"shapes": shapes}

    def _batch(self, noisy: NoisySentences, rng: np.random.Generator) -> dict[str, Ints]:
        recipe = self._recipe
        steps = to_steps(self._function_word[noisy.spelling], noisy.bounds)
        lead = steps.lead
        spelling = noisy.spelling[lead]
        unknown = np.flatnonzero(self._row[spelling] < 0)
        typos, meant = self._noise.typos(recipe.batch_sentences // 2, rng)
        batch = {
            "words": self._row[spelling].clip(0),
            "unknown": unknown,
            "spellings": self._bags[spelling[unknown]],
            "cases": noisy.case[lead],
            "riders": steps.rider,
            "slots": steps.slot,
            "places": noisy.place,
            "sentences": np.repeat(np.arange(len(noisy.bounds) - 1), np.diff(noisy.bounds)),
            "lengths": np.diff(noisy.bounds),
            "typos": self._bags[typos],
            "meant": self._row[meant],
        }
        if recipe.pair_rows:
            touches = self._examples.touches[noisy.place]
            pairs = pair_rows(self._checksums[noisy.spelling], touches, recipe.pair_rows)[lead]
            others = rng.integers(recipe.pair_rows, size=len(pairs))
            batch["pairs"] = np.where(rng.random(len(pairs)) < _UNSEEN_PAIRS, others, pairs)
        return batch


def _importance(examples: Examples, recipe: Recipe) -> Floats:
    """Weigh sentences for sampling. Most are plain praise, and those with two sides teach more."""
    chances, firsts = examples.chances, examples.bounds[:-1]
    named = np.maximum(chances[:, TERM], chances[:, TARGET])
    held = np.sort(np.maximum.reduceat(chances[:, POLARITY] * named[:, None], firsts), axis=1)
    says_something = np.maximum.reduceat(np.maximum(named, chances[:, OPINION]), firsts)
    importance: Floats = 0.5 + 0.5 * says_something + 3.5 * held[:, 1]
    importance[np.isnan(importance)] = recipe.stance_weight
    return importance * (1 + (recipe.gold_weight - 1) * examples.is_gold)


def _blocks(lengths: Ints, count: int) -> list[Ints]:
    """Divide sentences into about `count` groups, each of one length, with about as many steps."""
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
