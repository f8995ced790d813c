"""Which reviews say the most of what a product's reviewers say.

Frequent words stand in for opinions better than tags alone do: most opinions ("my son loves it")
name no aspect. Tags add each word's polarity, and see to it that a minority's complaint is heard.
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
_SHARES = {"words": 1.0, "praise": 0.25, "complaints": 0.2, "verdicts": 0.15}
_SHARE_OF_PRIORITIES = 1.5


class Candidate(NamedTuple):
    """A review, as far as choosing goes."""

    text: str
    rating: float | None
    helpful_votes: int
    praise: str
    """Its sentences that praise something."""
    complaints: str
    verdicts: Mapping[str, Polarity]
    """By aspect or term."""


def word_coverage(
    candidates: Sequence[Candidate], lengths: Ints, priorities: Mapping[str, float]
) -> Coverage:
    """`priorities` are a reader's weights for the subjects of the verdicts."""
    votes = np.array([each.helpful_votes for each in candidates]).clip(0, 1000)
    chances = _CHANCE * (60 * (1 + votes) / (lengths + 20)) ** 0.05
    # A short review has room only for what matters most to its writer.
    voices = np.sqrt(60 / (lengths + 10))
    blocks = []
    for kind, texts in (
        ("words", [each.text for each in candidates]),
        ("praise", [each.praise for each in candidates]),
        ("complaints", [each.complaints for each in candidates]),
    ):
        rows, columns, _ = cells([_words(text) for text in texts])
        # A word counts by its echo: the voices that use it, less an average one.
        users = np.bincount(columns)
        echo = np.bincount(columns, voices[rows]) * (1 - 0.99 / users)
        blocks.append(Coverage(rows, columns, chances[rows], _scaled(echo**0.85, _SHARES[kind])))

    rows, columns, verdicts = cells([each.verdicts.items() for each in candidates])
    sides = {"negative": 2.0, "positive": 1.0, "neutral": 0.1}
    weights = np.sqrt(np.bincount(columns) - 0.9) * [sides[side] for _, side in verdicts]
    wanted = weights * [priorities.get(subject, 0) for subject, _ in verdicts]
    weights = _scaled(weights, _SHARES["verdicts"]) + _scaled(wanted, _SHARE_OF_PRIORITIES)
    blocks.append(Coverage(rows, columns, np.full(len(rows), _CHANCE_OF_A_VERDICT), weights))
    return _side_by_side(blocks)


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


def _side_by_side(blocks: Sequence[Coverage]) -> Coverage:
    starts = np.cumsum([0, *(len(block.weights) for block in blocks)])
    rows = np.concatenate([block.rows for block in blocks])
    columns = np.concatenate(
        [block.columns + at for block, at in zip(blocks, starts, strict=False)]
    )
    chances = np.concatenate([block.chances for block in blocks])
    order = rows.argsort(kind="stable")
    weights = np.concatenate([block.weights for block in blocks])
    return Coverage(rows[order], columns[order], chances[order], weights)
