"""Fit words into the network's steps, which are what it costs to run.

A light word ("the", "is", a comma) rides with the word before it, so English
needs about six steps for ten words.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Ints


class Steps(NamedTuple):
    lead: Ints
    """For each step, the position of its first word."""
    rider: Ints
    """For each step, the number of the light word that rides with it, or 0."""
    slot: Ints
    """For each word, its row in the network's output, which has two for each step."""
    bounds: Ints
    """Sentence `i` is steps `bounds[i]` up to `bounds[i + 1]`."""


def fold(light: Ints, bounds: Ints) -> Steps:
    """`light` is each word's number among the light words, from 1, or else 0.

    >>> steps = fold(np.array([1, 0, 2, 1, 0, 3]), np.array([0, 6]))  # The zip is the best.
    >>> steps.lead.tolist(), steps.rider.tolist(), steps.slot.tolist()
    ([0, 1, 3, 4], [0, 2, 0, 3], [0, 2, 3, 4, 6, 7])
    """
    must_lead = light == 0
    must_lead[bounds[:-1]] = True
    position = np.arange(len(light))
    rides = (position - np.maximum.accumulate(position * must_lead)) & 1
    lead = np.flatnonzero(rides == 0)
    step = position - rides.cumsum()
    rider = np.append(light * rides, 0)[lead + 1]
    return Steps(lead, rider, 2 * step + rides, np.append(step[bounds[:-1]], len(lead)))
