"""Decide, for each clause, whether it complains about the product reviewed, praises it, or neither.

A clause about a rival, a fear or a trouble that the product cured does neither, however it sounds.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .analysis import Analysis, sigmoid
from .card import Card
from .network import OPINION, POLARITY, SENTENCE, STANCE, TARGET


class Stances(NamedTuple):
    clause: Ints
    """For each word, the number of its clause."""
    chances: Floats
    """For each clause, the chance that it complains and the chance that it praises."""


def rating_prior(rating: float | None) -> float:
    """Return the sentiment that a rating suggests, from -1 at one star to 1 at five."""
    return 0.0 if rating is None else (rating - 3) / 2


def stances(analysis: Analysis, card: Card) -> Stances:
    lengths = np.diff(analysis.clause_bounds)
    # Summed by row, since a matrix product may round a clause differently in another batch.
    logits = (evidence(analysis)[:, None, :] * np.array(card.stance_weights)).sum(axis=2)
    return Stances(np.repeat(np.arange(len(lengths)), lengths), sigmoid(logits))


def evidence(analysis: Analysis) -> Floats:
    """Return each clause's features for the stance model. `Card.stance_weights` lists them."""
    words, logits, firsts = analysis.words, analysis.logits, analysis.clause_bounds[:-1]
    lengths = np.diff(analysis.clause_bounds)
    means = np.add.reduceat(logits, firsts) / lengths[:, None]
    sides = logits[:, POLARITY][:, ::2] - logits[:, POLARITY][:, 1:2]
    opinionated = np.maximum(logits[:, OPINION], logits[:, TARGET])
    margin = sides[:, 1] - sides[:, 0]
    strength = np.stack([np.minimum(opinionated, -margin), np.minimum(opinionated, margin)], axis=1)
    prior = analysis.priors[words.text[firsts]]
    columns: list[np.ndarray] = [
        means[:, STANCE],
        means[:, SENTENCE],
        np.add.reduceat(sides, firsts) / lengths[:, None],
        sigmoid(np.maximum.reduceat(strength, firsts)),
        prior,
        words.list_polarity[firsts],
        np.ones(len(firsts)),
    ]
    return np.column_stack(columns).astype(np.float32)
