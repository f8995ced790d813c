"""Which reviews say the most of what a product's reviewers say.

Frequent words stand in for opinions better than tags alone do: most opinions ("my son loves it")
name no aspect. Tags see to it that the main complaints are heard, however few make them.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, pairwise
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
_CHANCE = 0.4
"""That a review which uses a word holds the opinion that others use it for."""
_CHANCE_OF_A_VERDICT = 0.9
_WORTH_OF_COMPLAINTS = 0.05
_WORTH_OF_PRIORITIES = 1.5
"""Both against 1 for all words together."""


class Candidate(NamedTuple):
    """A review, as far as choosing goes."""

    text: str
    rating: float | None
    helpful_votes: int
    verdicts: Mapping[str, Polarity]
    """By aspect or term."""


def word_coverage(
    candidates: Sequence[Candidate], lengths: Ints, priorities: Mapping[str, float]
) -> Coverage:
    """`priorities` are a reader's weights for the subjects of the verdicts."""
    words, verdicts = _by_words(candidates, lengths), _by_verdicts(candidates, priorities)
    rows = np.concatenate([words.rows, verdicts.rows])
    order = rows.argsort(kind="stable")
    return Coverage(
        rows[order],
        np.concatenate([words.columns, verdicts.columns + len(words.weights)])[order],
        np.concatenate([words.chances, verdicts.chances])[order],
        np.concatenate([words.weights, verdicts.weights]),
    )


def _by_words(candidates: Sequence[Candidate], lengths: Ints) -> Coverage:
    rows, columns, _ = cells([_words(each.text) for each in candidates])
    votes = np.array([each.helpful_votes for each in candidates]).clip(0, 1000)
    chances = _CHANCE * (60 * (1 + votes) / (lengths + 20)) ** 0.05
    # A short review has room only for what matters most to its writer.
    voices = np.sqrt(60 / (lengths + 10))
    # A word is worth little until someone else uses it too.
    echo = np.bincount(columns, voices[rows]) * (1 - 0.99 / np.bincount(columns))
    return Coverage(rows, columns, chances[rows], _scaled(echo**0.85, 1))


def _by_verdicts(candidates: Sequence[Candidate], priorities: Mapping[str, float]) -> Coverage:
    rows, columns, verdicts = cells([each.verdicts.items() for each in candidates])
    holders = np.bincount(columns)
    is_complaint = np.array([side == "negative" for _, side in verdicts])
    wanted = [priorities.get(subject, 0) * (side != "neutral") for subject, side in verdicts]
    weights = _scaled(is_complaint * (holders - 1.0) ** 2, _WORTH_OF_COMPLAINTS)
    weights += _scaled(wanted * np.sqrt(holders), _WORTH_OF_PRIORITIES)
    return Coverage(rows, columns, np.full(len(rows), _CHANCE_OF_A_VERDICT), weights)


def cells(rows: Sequence[Iterable[Key]]) -> tuple[Ints, Ints, list[Key]]:
    """A sparse matrix's rows and columns, and what each column stands for."""
    lists = list(map(list, rows))
    keys = list(chain.from_iterable(lists))
    number = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    owners = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64))
    return owners, np.fromiter(map(number.__getitem__, keys), np.int64, len(keys)), list(number)


def _words(text: str) -> Iterable[str]:
    return dict.fromkeys(chain.from_iterable(map(_forms, plain_text(text).split())))


@lru_cache(1 << 16)
def _forms(chunk: str) -> tuple[str, ...]:
    """The content words between two spaces; in Chinese and Korean, the pairs of characters."""
    words = _WORD.findall(chunk)
    if _UNSPACED.search(chunk):
        return tuple(first + second for word in words for first, second in pairwise(word))
    return tuple(filter(is_content_word, filter(None, map(singular, words))))


def _scaled(weights: Doubles, total: float) -> Doubles:
    scaled: Doubles = weights * total / (weights.sum() or 1)
    return scaled
