"""Decide which opinion words belong to which term."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from ..text.language import Role
from ..text.segments import Segments
from .phrases import Phrases

# Costs are in words of distance.
_COMMA, _CONTRAST, _DISAGREEMENT, _FARTHEST = 3, 6, 8, 11
_CHAIN_GAP = 2
"""The most words between two opinions that make one phrase, as in "soft and very warm"."""


class Pairing(NamedTuple):
    first: Ints
    """For each term, the first and last word of its opinion; -1 if it has none."""
    last: Ints
    lone: Bools
    """For each opinion, whether no term took it."""


def pair(words: Segments, terms: Phrases, opinions: Phrases) -> Pairing:
    """Give each term the nearest opinion in its clause that agrees with it."""
    if not len(terms.first) or not len(opinions.first):
        nothing = np.full(len(terms.first), -1)
        return Pairing(nothing, nothing, np.ones(len(opinions.first), np.bool_))

    steps = 1 + _COMMA * (words.role == Role.COMMA) + _CONTRAST * (words.role == Role.CONTRAST)
    position = steps.cumsum() + words.sentence * (_FARTHEST + 1)
    after = np.searchsorted(opinions.first, terms.first)
    candidates = np.stack([after - 1, after]).clip(0, len(opinions.first) - 1)
    distance = np.maximum(
        position[opinions.first[candidates]] - position[terms.last],
        position[terms.first] - position[opinions.last[candidates]],
    )
    polarity = opinions.polarity
    cost = distance + _DISAGREEMENT * (polarity[candidates] != terms.polarity)
    chosen = np.where(cost[0] <= cost[1], *candidates)
    found = cost.min(axis=0) <= _FARTHEST

    taken = np.zeros(len(opinions.first), np.bool_)
    taken[chosen[found]] = True
    # Opinions that nobody took join a neighbour, if only a conjunction lies between.
    close = (opinions.first[1:] - opinions.last[:-1] <= _CHAIN_GAP + 1) & (
        position[opinions.first[1:]] - position[opinions.last[:-1]] <= _CHAIN_GAP + 1 + _COMMA
    )
    close &= polarity[1:] == polarity[:-1]
    follows = opinions.first[chosen] > terms.last
    joins_next = found & follows & np.append(close & ~taken[1:], False)[chosen]
    joins_last = found & ~follows & np.append(False, close & ~taken[:-1])[chosen]
    first, last = chosen - joins_last, chosen + joins_next
    taken[first[found]] = taken[last[found]] = True
    return Pairing(
        np.where(found, opinions.first[first], -1), np.where(found, opinions.last[last], -1), ~taken
    )
