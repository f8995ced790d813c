"""Decide which opinion words belong to which term."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from ..text.segments import Segments
from ..text.splitting import Role
from .card import Card
from .phrases import Phrases

_SENTENCES_APART = 1000
"""In words: too far for any pairing."""
_CHAIN_GAP = 2
"""The most words between two opinions that make one phrase, as in "soft and very warm"."""


class Pairing(NamedTuple):
    first: Ints
    """For each term, the first and last word of its opinion; -1 if it has none."""
    last: Ints
    lone: Bools
    """For each opinion, whether no term took it."""


def pair(words: Segments, terms: Phrases, opinions: Phrases, card: Card) -> Pairing:
    """Give each term the nearest opinion in its clause that agrees with it."""
    if not len(terms.first) or not len(opinions.first):
        nothing = np.full(len(terms.first), -1)
        return Pairing(nothing, nothing, np.ones(len(opinions.first), np.bool_))

    widths = np.ones(len(Role) + 1, np.int64)
    widths[[Role.COMMA, Role.CONTRAST]] += card.comma_cost, card.contrast_cost
    position = widths[words.role].cumsum() + words.sentence * _SENTENCES_APART
    after = np.searchsorted(opinions.first, terms.first)
    candidates = np.stack([after - 1, after]).clip(0, len(opinions.first) - 1)
    distance = np.maximum(
        position[opinions.first[candidates]] - position[terms.last],
        position[terms.first] - position[opinions.last[candidates]],
    )
    polarity = opinions.polarity
    cost = distance + card.disagreement_cost * (polarity[candidates] != terms.polarity)
    chosen = np.where(cost[0] <= cost[1], *candidates)
    found = cost.min(axis=0) <= card.farthest_opinion

    taken = np.zeros(len(opinions.first), np.bool_)
    taken[chosen[found]] = True
    # Opinions that nobody took join a neighbour, if only a conjunction lies between.
    later, earlier = opinions.first[1:], opinions.last[:-1]
    close = later - earlier <= _CHAIN_GAP + 1
    close &= position[later] - position[earlier] <= _CHAIN_GAP + 1 + card.comma_cost
    close &= polarity[1:] == polarity[:-1]
    follows = opinions.first[chosen] > terms.last
    joins_next = found & follows & np.append(close & ~taken[1:], False)[chosen]
    joins_last = found & ~follows & np.append(False, close & ~taken[:-1])[chosen]
    first, last = chosen - joins_last, chosen + joins_next
    taken[first[found]] = taken[last[found]] = True
    return Pairing(
        np.where(found, opinions.first[first], -1), np.where(found, opinions.last[last], -1), ~taken
    )
