"""A batch of texts after the network has read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np

from ..arrays import Floats, Ints
from ..text.segments import Segments
from ..text.splitting import Role
from .network import POLARITY, SENTENCE, TARGET, TERM
from .reading import Span

T = TypeVar("T")
_LIST_LOGITS = np.array([-2.5, 0, 2.5], np.float32)
"""Added to polarity logits under "Pros:": it decides a bare noun but not a clear opinion."""
_LIST_ITEM = 3
"""Added to term logits for a word that is a whole item of such a list."""


@dataclass(frozen=True, slots=True)
class Analysis:
    """The network's outputs for a batch of texts, with its words, clauses and sentences."""

    texts: Sequence[str]
    words: Segments
    logits: Floats
    """A row for each word."""
    sentences: list[Span]
    clause_bounds: Ints
    """Clause `i` is words `clause_bounds[i]` up to `clause_bounds[i + 1]`."""
    priors: Floats
    """For each text, the sentiment that its stars or its title suggest, from -1 to 1."""

    @classmethod
    def of(
        cls, texts: Sequence[str], words: Segments, logits: Floats, clauses: Ints, priors: Floats
    ) -> Self:
        _add_list_logits(words, logits)
        starts, ends = words.start[words.bounds[:-1]], words.end[words.bounds[1:] - 1]
        sentences = list(zip(starts.tolist(), ends.tolist(), strict=True))
        return cls(texts, words, logits, sentences, clauses, priors)

    def by_text(self, items: list[T], first_words: Ints) -> list[list[T]]:
        """Divide items, which are in reading order, into a list for each text."""
        bounds = np.searchsorted(self.words.text[first_words], np.arange(len(self.texts) + 1))
        return [items[first:stop] for first, stop in pairwise(bounds.tolist())]

    def sentences_by_text(self) -> list[list[Span]]:
        return self.by_text(self.sentences, self.words.bounds[:-1])

    def scores(self) -> list[float]:
        """Return, for each text, the mean sentiment of its sentences, from -1 to 1."""
        firsts, count = self.words.bounds[:-1], len(self.texts)
        means = np.add.reduceat(self.logits[:, SENTENCE], firsts).T / np.diff(self.words.bounds)
        negative, positive = sigmoid(means)
        owner = self.words.text[firsts]
        sums = np.bincount(owner, positive - negative, count)
        return rounded(sums / np.maximum(np.bincount(owner, minlength=count), 1))


def sigmoid(logits: np.ndarray) -> Floats:
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    return chances


def rounded(values: np.ndarray) -> list[float]:
    """Round to three places. Adding zero turns -0.0 into 0.0."""
    numbers: list[float] = (values.astype(np.float64).round(3) + 0.0).tolist()
    return numbers


def _add_list_logits(words: Segments, logits: Floats) -> None:
    listed = np.flatnonzero(words.list_polarity)
    if not len(listed):
        return
    logits[listed, POLARITY] += words.list_polarity[listed, None] * _LIST_LOGITS
    is_word = words.role < Role.CONTRAST
    follows_word = np.roll(is_word, 1)
    follows_word[words.bounds[:-1]] = False
    alone = listed[(is_word & ~follows_word & ~np.roll(follows_word & is_word, -1))[listed]]
    logits[alone[:, None], [TERM, TARGET]] += _LIST_ITEM
