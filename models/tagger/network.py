"""Run the network over sentences. It knows vectors and lengths, and nothing of any language."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import iadd
from pathlib import Path

import numpy as np
import onnxruntime

from ..arrays import Floats, Ints
from .steps import Steps

# The columns of its output, which are logits, with a row for each word.
TERM, TARGET, CONTINUES, OPINION = range(4)
POLARITY = slice(4, 7)
"""Negative, neutral, positive."""
SENTENCE = slice(7, 9)
"""Negative, positive; meaningful as a mean over a sentence."""
COLUMNS = 9

_STEPS_PER_CALL = 1024  # Keeps the network's working memory in the processor's cache.


def equal_length_groups(bounds: Ints, most_steps: int) -> Iterator[Ints]:
    """Step indices shaped (length, sentences). With no padding, neighbours cannot leak in.

    >>> [group.tolist() for group in equal_length_groups(np.array([0, 2, 3, 5]), 8)]
    [[[2]], [[0, 3], [1, 4]]]
    """
    lengths = np.diff(bounds)
    order = np.argsort(lengths, kind="stable")
    sizes, firsts = np.unique(lengths[order], return_index=True)
    for length, starts in zip(sizes.tolist(), np.split(bounds[order], firsts[1:]), strict=False):
        size = max(1, most_steps // length)
        for at in range(0, len(starts), size):
            yield np.arange(length)[:, None] + starts[at : at + size]


class Network:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # The matrices are too small to share among threads: more cores mean more processes.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def logits(self, steps: Steps, lookups: Sequence[tuple[Floats, Ints]]) -> Floats:
        """Each lookup is a table and, for each step, the row that it adds to the step's vector."""
        logits = np.empty((len(steps.lead), 2 * COLUMNS), np.float32)
        for group in equal_length_groups(steps.bounds, _STEPS_PER_CALL):
            vectors = reduce(iadd, (table.take(rows[group], axis=0) for table, rows in lookups))
            logits[group] = self._session.run(None, {"steps": vectors})[0]
        return logits.reshape(-1, COLUMNS).take(steps.slot, axis=0)
