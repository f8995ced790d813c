"""Measure how much of what a product's reviewers say each review covers.

Frequent words stand in for opinions better than tags alone do: most opinions ("my son loves it")
name no aspect. Tags see to it that the main complaints are heard, however few make them.
"""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np

from ..arrays import Bools, Doubles, Ints
from ..languages.by_script import is_content_word
from ..lexicon.forms import plain_text, singular
from ..tagger.reading import Polarity
from .coverage import Coverage

Key = TypeVar("Key", bound=Hashable)
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_UNSPACED = re.compile(r"[\u3040-\u9fff\uac00-\ud7a3]")
_PAIR, _ROW_BITS = 1 << 45, 16
_CHUNKS_CACHED = 200_000
_CHANCE_OF_A_VERDICT = 0.99
_WORTH_OF_COMPLAINTS = 0.05
_WORTH_OF_THE_MAIN_COMPLAINT = 0.3
_WORTH_OF_PRIORITIES = 1.5
"""Each of these is on a scale where all the content words together are worth 1."""


class Tuning(NamedTuple):
    """The weights of word coverage, which differ by whether there is a budget of words."""

    chance: float
    """The chance that a review which uses a word holds the opinion that others use it for."""
    worth_of_phrasing: float
    """What all words are worth, stop words included. Pairs of words are worth as much again."""


ANY_LENGTH = Tuning(chance=0.7, worth_of_phrasing=0.3)
WITHIN_A_BUDGET = Tuning(chance=0.4, worth_of_phrasing=0)


class Candidate(NamedTuple):
    """A review that may be chosen as a highlight."""

    text: str
    rating: float | None
    helpful_votes: int
    verdicts: Mapping[str, Polarity]
    """Its polarity on each aspect, or on each term that has no aspect."""


def word_coverage(
    candidates: Sequence[Candidate], lengths: Ints, priorities: Mapping[str, float], tuning: Tuning
) -> Coverage:
    """Say which words and verdicts each candidate covers, and what each of those is worth.

    `priorities` are a reader's weights for the subjects of the verdicts.
    """
    words, verdicts = _by_words(candidates, lengths, tuning), _by_verdicts(candidates, priorities)
    rows = np.concatenate([words.rows, verdicts.rows])
    order = rows.astype(np.uint16).argsort(kind="stable")  # NumPy has a radix sort for 16 bits.
    return Coverage(
        rows[order],
        np.concatenate([words.columns, verdicts.columns + len(words.weights)])[order],
        np.concatenate([words.chances, verdicts.chances])[order],
        np.concatenate([words.weights, verdicts.weights]),
    )


def _by_words(candidates: Sequence[Candidate], lengths: Ints, tuning: Tuning) -> Coverage:
    """Make a column of each word, and of each pair of neighbouring words."""
    rows, columns, codes = _words_and_pairs([each.text for each in candidates])
    size = codes.searchsorted(_PAIR)
    # A short review has room only for what matters most to its writer.
    voices = np.sqrt(60 / (lengths + 10))
    # A word is worth little until someone else uses it too.
    echo = np.bincount(columns, voices[rows]) * (1 - 0.999 / np.bincount(columns))
    content = echo[:size] * (codes[:size] & 1)
    of_words = _scaled(content, 1) + _scaled(echo[:size], tuning.worth_of_phrasing)
    weights = np.concatenate([of_words, _scaled(echo[size:], tuning.worth_of_phrasing)])
    votes = np.array([min(each.helpful_votes, 100) for each in candidates])
    chances = tuning.chance * (1 + votes) ** 0.04
    kept = weights[columns] > 0
    return Coverage(rows[kept], columns[kept], chances[rows[kept]], weights)


def _by_verdicts(candidates: Sequence[Candidate], priorities: Mapping[str, float]) -> Coverage:
    """Make a column of each verdict, worth more if it is a common complaint or a priority."""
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
    """Turn rows of keys into a sparse matrix's rows and columns, and the key of each column."""
    lists = list(map(list, rows))
    keys = list(chain.from_iterable(lists))
    number = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    owners = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64))
    return owners, np.fromiter(map(number.__getitem__, keys), np.int64, len(keys)), list(number)


def _words_and_pairs(texts: Sequence[str]) -> tuple[Ints, Ints, Ints]:
    """Return a sparse matrix of texts by the words and pairs that they use, and each column's code.

    Words are hashed, so that one sort finds the columns. A pair's code is above every word's.
    """
    # Emptying the cache when it is full is much quicker than tracking what was last used.
    if _word_codes.cache_info().currsize > _CHUNKS_CACHED:
        _word_codes.cache_clear()
    coded = [b"".join(map(_word_codes, plain_text(text).split())) for text in texts]
    words = np.frombuffer(b"".join(coded), "<u4").astype(np.int64)
    owners = np.arange(len(texts)).repeat([len(each) // 4 for each in coded])
    pairs = (words[:-1] * 1_000_003 + words[1:]) % _PAIR + _PAIR
    of_pairs = (pairs << _ROW_BITS | owners[1:])[owners[1:] == owners[:-1]]
    used = np.sort(np.concatenate([words << _ROW_BITS | owners, of_pairs]))
    used = used[_starts_a_run(used)]
    is_first = _starts_a_run(codes := used >> _ROW_BITS)
    return used & (1 << _ROW_BITS) - 1, is_first.cumsum() - 1, codes[is_first]


def _starts_a_run(values: Ints) -> Bools:
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


@cache
def _word_codes(chunk: str) -> bytes:
    """Hash the words between two spaces or, in Chinese and Korean, the characters.

    Each gets four bytes, whose lowest bit says whether it is a content word.
    """
    words = _WORD.findall(chunk)
    forms = "".join(words) if _UNSPACED.search(chunk) else filter(None, map(singular, words))
    codes = (crc32(form.encode()) & ~1 | is_content_word(form) for form in forms)
    return b"".join([code.to_bytes(4, "little") for code in codes])


def _scaled(weights: Doubles, total: float) -> Doubles:
    scaled: Doubles = weights * total / (weights.sum() or 1)
    return scaled
