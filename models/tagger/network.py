"""Run the network over sentences. It knows vectors and lengths, and nothing of any language."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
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
STANCE = slice(9, 11)
"""Complaint, praise, of the product reviewed; meaningful as a mean over a clause."""
COLUMNS = 11

_STEPS_PER_CALL = 32_000  # Bounds the network's working memory.
_LANES = 384
"""More lanes share each step's overhead, until their gates outgrow the processor's cache."""


def deal(bounds: Ints) -> tuple[Ints, Ints]:
    """Deal sentences into lanes of about equal length, to be read side by side.

    Returns the steps shaped (length, lanes), padded with step 0, and each step's place in that.

    >>> grid, _ = deal(np.array([0, 30, 90, 120]))
    >>> grid.shape, grid[[0, 30]].tolist()
    ((60, 2), [[30, 0], [60, 90]])
    """
    lengths = np.diff(bounds)
    lanes = int(np.clip(bounds[-1] // lengths.max(), 1, _LANES))
    filled, first_place = np.zeros(lanes, np.int64), np.empty_like(lengths)
    longest_first = np.argsort(-lengths, kind="stable")
    hand = lanes // 2 + 1  # Only the emptier half of the lanes take one in each round.
    for at in range(0, len(lengths), hand):
        sentences = longest_first[at : at + hand]
        emptiest = np.argsort(filled, kind="stable")[: len(sentences)]
        first_place[sentences] = filled[emptiest] * lanes + emptiest
        filled[emptiest] += lengths[sentences]
    step = np.arange(bounds[-1])
    place = np.repeat(first_place - bounds[:-1] * lanes, lengths) + step * lanes
    grid = np.zeros((filled.max(), lanes), np.int64)
    grid.flat[place] = step
    return grid, place


class Network:
    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()  # In case it was imported before its switch was set.
        options = onnxruntime.SessionOptions()
        # The matrices are too small to share among threads: more cores mean more processes.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It is planned by shape, and no two batches share one.
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def logits(self, steps: Steps, lookups: Sequence[tuple[Floats, Ints]]) -> Floats:
        """Each lookup is a table and, for each step, the row that it adds to the step's vector."""
        parts = []
        cuts = np.searchsorted(steps.bounds, range(0, len(steps.lead), _STEPS_PER_CALL))
        for first, last in pairwise(sorted({*cuts.tolist(), len(steps.bounds) - 1})):
            bounds = steps.bounds[first : last + 1]
            part = slice(bounds[0], bounds[-1])
            parts.append(self._run(bounds - bounds[0], [(t, rows[part]) for t, rows in lookups]))
        logits = np.concatenate(parts or [np.empty((0, COLUMNS), np.float32)]).take(steps.slot, 0)
        if logits.shape[1] < COLUMNS:  # It never learnt stance, so sentiment stands in for that.
            return np.hstack([logits, logits[:, SENTENCE]])
        return logits

    def _run(self, bounds: Ints, lookups: Sequence[tuple[Floats, Ints]]) -> Floats:
        grid, place = deal(bounds)
        # Multiplying its state by 0 at each sentence's edge keeps neighbours in a lane apart.
        forward, backward = np.ones((2, *grid.shape, 1), np.float32)
        forward.flat[place[bounds[:-1]]] = backward.flat[place[bounds[1:] - 1]] = 0
        vectors = reduce(iadd, (table.take(rows[grid], axis=0) for table, rows in lookups))
        inputs = {"steps": vectors, "keep_forward": forward, "keep_backward": backward}
        logits: Floats = self._session.run(None, inputs)[0].reshape(grid.size, -1).take(place, 0)
        return logits.reshape(2 * len(place), -1)
