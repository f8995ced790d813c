"""Run the network over sentences. It knows vectors and lengths, and nothing of any language."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import iadd
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from ..arrays import Floats, Ints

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
_SEQUENCES = 384
"""More sequences share each step's overhead, until their gates outgrow the processor's cache."""


class Steps(NamedTuple):
    """The time steps of a batch of sentences. Each holds one word, or a word and its rider."""

    lead: Ints
    """For each step, the position of its first word."""
    rider: Ints
    """For each step, the number of the function word that follows its first, or 0."""
    slot: Ints
    """For each word, its row in the network's output, which has two for each step."""
    bounds: Ints
    """Sentence `i` is steps `bounds[i]` up to `bounds[i + 1]`."""


def to_steps(function_words: Ints, bounds: Ints) -> Steps:
    """Fit words into the network's steps, whose number is what it costs to run.

    A function word ("the", "is", a comma) shares the step of the word before it, so English needs
    about six steps for ten words. `function_words` gives each word's number among those, or 0.

    >>> steps = to_steps(np.array([1, 0, 2, 1, 0, 3]), np.array([0, 6]))  # The zip is the best.
    >>> steps.lead.tolist(), steps.rider.tolist(), steps.slot.tolist()
    ([0, 1, 3, 4], [0, 2, 0, 3], [0, 2, 3, 4, 6, 7])
    """
    must_lead = function_words == 0
    must_lead[bounds[:-1]] = True
    position = np.arange(len(function_words))
    rides = (position - np.maximum.accumulate(position * must_lead)) & 1
    lead = np.flatnonzero(rides == 0)
    step = position - rides.cumsum()
    rider = np.append(function_words * rides, 0)[lead + 1]
    return Steps(lead, rider, 2 * step + rides, np.append(step[bounds[:-1]], len(lead)))


def pack_sequences(bounds: Ints) -> tuple[Ints, Ints]:
    """Pack sentences end to end into sequences of about equal length, which form one batch.

    Returns the steps shaped (length, sequences), padded with step 0, and each step's place in that.

    >>> grid, _ = pack_sequences(np.array([0, 30, 90, 120]))
    >>> grid.shape, grid[[0, 30]].tolist()
    ((60, 2), [[30, 0], [60, 90]])
    """
    lengths = np.diff(bounds)
    sequences = int(np.clip(bounds[-1] // lengths.max(), 1, _SEQUENCES))
    filled, first_place = np.zeros(sequences, np.int64), np.empty_like(lengths)
    longest_first = np.argsort(-lengths, kind="stable")
    per_round = sequences // 2 + 1  # Only the emptier half of the sequences take one in each round.
    for at in range(0, len(lengths), per_round):
        sentences = longest_first[at : at + per_round]
        emptiest = np.argsort(filled, kind="stable")[: len(sentences)]
        first_place[sentences] = filled[emptiest] * sequences + emptiest
        filled[emptiest] += lengths[sentences]
    step = np.arange(bounds[-1])
    place = np.repeat(first_place - bounds[:-1] * sequences, lengths) + step * sequences
    grid = np.zeros((filled.max(), sequences), np.int64)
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
        """Return a row of outputs for each word.

        A step's input is the sum of one row from each table. `lookups` pairs tables with rows.
        """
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
        grid, place = pack_sequences(bounds)
        # Multiplying its state by 0 at each sentence's edge keeps neighbours in a sequence apart.
        forward, backward = np.ones((2, *grid.shape, 1), np.float32)
        forward.flat[place[bounds[:-1]]] = backward.flat[place[bounds[1:] - 1]] = 0
        vectors = reduce(iadd, (table.take(rows[grid], axis=0) for table, rows in lookups))
        inputs = {"steps": vectors, "keep_forward": forward, "keep_backward": backward}
        logits: Floats = self._session.run(None, inputs)[0].reshape(grid.size, -1).take(place, 0)
        return logits.reshape(2 * len(place), -1)
