"""Run the network over sentences. It knows vectors and lengths, and nothing of any language."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime

from ..arrays import Floats, Ints

# The columns of its output, which are logits, with a row for each word.
TERM, TARGET, CONTINUES, OPINION = range(4)
POLARITY = slice(4, 7)
"""Negative, neutral, positive."""
SENTENCE = slice(7, 9)
"""Negative, positive; meaningful as a mean over a sentence."""
COLUMNS = 9

_WORDS_PER_CALL = 1024  # Keeps the network's working memory in the processor's cache.


def equal_length_groups(bounds: Ints, most_words: int) -> Iterator[Ints]:
    """Word indices shaped (length, sentences). With no padding, neighbours cannot leak in.

    >>> [group.tolist() for group in equal_length_groups(np.array([0, 2, 3, 5]), 8)]
    [[[2]], [[0, 3], [1, 4]]]
    """
    lengths = np.diff(bounds)
    order = np.argsort(lengths, kind="stable")
    sizes, firsts = np.unique(lengths[order], return_index=True)
    for length, starts in zip(sizes.tolist(), np.split(bounds[order], firsts[1:]), strict=False):
        step = max(1, most_words // length)
        for at in range(0, len(starts), step):
            yield np.arange(length)[:, None] + starts[at : at + step]


class Network:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # The matrices are too small to share among threads: more cores mean more processes.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def logits(self, vectors: Floats, word: Ints, bounds: Ints) -> Floats:
        logits = np.empty((len(word), COLUMNS), np.float32)
        for group in equal_length_groups(bounds, _WORDS_PER_CALL):
            words = vectors.take(word[group], axis=0)
            logits[group] = self._session.run(None, {"words": words})[0]
        return logits
