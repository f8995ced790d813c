"""The sampler's input: documents as one row of word numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...discovery.corpus import Corpus


@dataclass(frozen=True, slots=True)
class Documents:
    vocabulary: list[str]
    words: NDArray[np.uint32]
    starts: NDArray[np.int64]
    """Where each document starts, and where the last one ends."""
    follows: NDArray[np.bool_]
    """Whether a word comes straight after the one before it, so that the two may be a phrase."""

    @classmethod
    def of(cls, documents: Sequence[Sequence[Sequence[str]]]) -> Self:
        """From documents that are lists of runs of words. No phrase leaves its run.

        >>> Documents.of([[["battery", "life"], ["battery"]], []]).follows.tolist()
        [False, True, False]
        """
        runs = [run for document in documents for run in document]
        numbers: dict[str, int] = {}
        words = [numbers.setdefault(word, len(numbers)) for run in runs for word in run]
        follows = [place > 0 for run in runs for place in range(len(run))]
        starts = np.cumsum([0, *(sum(map(len, document)) for document in documents)])
        return cls(list(numbers), np.array(words, np.uint32), starts, np.array(follows, np.bool_))

    @classmethod
    def of_sentences(cls, corpus: Corpus) -> Self:
        """The content words of each sentence."""
        words, starts = corpus.words.astype(np.uint32), corpus.starts.astype(np.int64)
        return cls(corpus.vocabulary, words, starts, corpus.adjacent)

    @classmethod
    def of_reviews(cls, corpus: Corpus) -> Self:
        """The content words of each text."""
        sentences = cls.of_sentences(corpus)
        first = np.searchsorted(corpus.text_of_sentence, np.arange(len(corpus.texts) + 1))
        return cls(sentences.vocabulary, sentences.words, sentences.starts[first], corpus.adjacent)

    def without_rare(self, min_count: int) -> Self:
        """Drop the words seen fewer than `min_count` times. No phrase spans their gaps.

        >>> pruned = Documents.of([[["a", "b", "a"]], [["c"]]]).without_rare(2)
        >>> pruned.vocabulary, pruned.starts.tolist(), pruned.follows.tolist()
        (['a'], [0, 2, 2], [False, False])
        """
        common = np.bincount(self.words, minlength=len(self.vocabulary)) >= min_count
        kept = common[self.words]
        return type(self)(
            [self.vocabulary[word] for word in np.flatnonzero(common)],
            (np.cumsum(common) - 1).astype(np.uint32)[self.words[kept]],
            np.append(0, np.cumsum(kept))[self.starts],
            (self.follows & np.roll(kept, 1))[kept],
        )
