"""Which reviews say the most of what a product's reviewers say.

Frequent words stand in for opinions better than tags alone do: most opinions ("my son loves it")
name no aspect. Tags see to it that the main complaints are heard, however few make them.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Doubles, Floats, Ints
from ..discovery.stop_words import is_content_word
from ..lexicon.forms import plain_text, singular
from ..tagger.reading import Polarity
from .coverage import Coverage

Embed = Callable[[Sequence[str]], Floats]
Key = TypeVar("Key", bound=Hashable)
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_UNSPACED = re.compile(r"[\u3040-\u9fff\uac00-\ud7a3]")
_CHANCE_OF_A_VERDICT = 0.99
_WORTH_OF_COMPLAINTS = 0.05
_WORTH_OF_THE_MAIN_COMPLAINT = 0.3
_WORTH_OF_PRIORITIES = 1.5
"""Every worth is against 1 for all content words together."""


class Tuning(NamedTuple):
    chance: float
    """That a review which uses a word holds the opinion that others use it for."""
    worth_of_phrasing: float
    """That of all words, stop words too; and as much again for pairs of words."""


ANY_LENGTH = Tuning(chance=0.7, worth_of_phrasing=0.3)
WITHIN_A_BUDGET = Tuning(chance=0.4, worth_of_phrasing=0)


class Candidate(NamedTuple):
    """A review, as far as choosing goes."""

    text: str
    rating: float | None
    helpful_votes: int
    verdicts: Mapping[str, Polarity]
    """By aspect or term."""


def word_coverage(
    candidates: Sequence[Candidate], lengths: Ints, priorities: Mapping[str, float], tuning: Tuning
) -> Coverage:
    """`priorities` are a reader's weights for the subjects of the verdicts."""
    words, verdicts = _by_words(candidates, lengths, tuning), _by_verdicts(candidates, priorities)
    rows = np.concatenate([words.rows, verdicts.rows])
    order = rows.argsort(kind="stable")
    return Coverage(
        rows[order],
        np.concatenate([words.columns, verdicts.columns + len(words.weights)])[order],
        np.concatenate([words.chances, verdicts.chances])[order],
        np.concatenate([words.weights, verdicts.weights]),
    )


def _by_words(candidates: Sequence[Candidate], lengths: Ints, tuning: Tuning) -> Coverage:
    """A column for each word, and for each pair of neighbouring words."""
    owners, words, vocabulary = cells([_words(each.text) for each in candidates])
    size, adjacent = len(vocabulary), owners[1:] == owners[:-1]
    pairs, pair = np.unique((words[:-1] * size + words[1:])[adjacent], return_inverse=True)
    width = max(size + len(pairs), 1)
    used = np.concatenate([owners * width + words, owners[1:][adjacent] * width + size + pair])
    rows, columns = np.divmod(np.unique(used), width)

    # A short review has room only for what matters most to its writer.
    voices = np.sqrt(60 / (lengths + 10))
    # A word is worth little until someone else uses it too.
    echo = np.bincount(columns, voices[rows]) * (1 - 0.999 / np.bincount(columns))
    content = echo[:size] * list(map(is_content_word, vocabulary))
    of_words = _scaled(content, 1) + _scaled(echo[:size], tuning.worth_of_phrasing)
    weights = np.concatenate([of_words, _scaled(echo[size:], tuning.worth_of_phrasing)])
    votes = np.array([each.helpful_votes for each in candidates]).clip(0, 100)
    chances = tuning.chance * (1 + votes) ** 0.04
    kept = weights[columns] > 0
    return Coverage(rows[kept], columns[kept], chances[rows[kept]], weights)


def _by_verdicts(candidates: Sequence[Candidate], priorities: Mapping[str, float]) -> Coverage:
    rows, columns, verdicts = cells([each.verdicts.items() for each in candidates])
    holders = np.bincount(columns)
    is_complaint = np.array([side == "negative" for _, side in verdicts])
    wanted = [priorities.get(subject, 0) * (side != "neutral") for subject, side in verdicts]
    weights = _scaled(is_complaint * (holders - 1.0) ** 2, _WORTH_OF_COMPLAINTS)
    if weights.any():
        weights[weights.argmax()] += _WORTH_OF_THE_MAIN_COMPLAINT
    weights += _scaled(np.sqrt(holders) * wanted, _WORTH_OF_PRIORITIES)
    return Coverage(rows, columns, np.full(len(rows), _CHANCE_OF_A_VERDICT), weights)


def cells(rows: Sequence[Iterable[Key]]) -> tuple[Ints, Ints, list[Key]]:
    """A sparse matrix's rows and columns, and what each column stands for."""
    lists = list(map(list, rows))
    keys = list(chain.from_iterable(lists))
    number = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    owners = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64))
    return owners, np.fromiter(map(number.__getitem__, keys), np.int64, len(keys)), list(number)


def _words(text: str) -> Iterable[str]:
    return chain.from_iterable(map(_forms, plain_text(text).split()))


@lru_cache(1 << 16)
def _forms(chunk: str) -> tuple[str, ...]:
    """The words between two spaces; in Chinese and Korean, the characters."""
    words = _WORD.findall(chunk)
    if _UNSPACED.search(chunk):
        return tuple("".join(words))
    return tuple(filter(None, map(singular, words)))


def _scaled(weights: Doubles, total: float) -> Doubles:
    scaled: Doubles = weights * total / (weights.sum() or 1)
    return scaled
