"""Choose the card's settings on labelled texts that training never saw. It needs no PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress, product
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..tagger.analysis import Analysis
from ..tagger.card import Card
from ..tagger.findings import find, phrases_over, polarity_chances, score_spans
from ..tagger.gold import Gold
from ..tagger.reading import POLARITIES
from ..tagger.scorecard import score_extraction, score_pairing
from ..tagger.tagger import Tagger

_CONFIDENCE = {
    "temperature": [n / 10 for n in range(6, 21)],
    "neutral_bias": [n / 10 for n in range(-15, 11)],
}
_TERMS = {"target_share": [0.0, 0.25, 0.4, 0.5, 0.55], "term_threshold": [0.3, 0.36, 0.42, 0.48]}
"""The share stops where a sure term that nobody judges ("I charged the battery") would be lost."""
_PAIRING: dict[str, Sequence[float]] = {
    "farthest_opinion": [8, 11, 15, 20, 30],
    "disagreement_cost": [4, 8, 14, 25],
    "comma_cost": [1, 3, 5, 8],
    "contrast_cost": [3, 6, 12],
}


class DevSet(NamedTuple):
    gold: Sequence[Gold]
    analysis: Analysis


def calibrate(tagger: Tagger, dev_sets: Sequence[Sequence[Gold]]) -> Card:
    """Each set counts equally, however large. Without marked opinions, pairing is left as it is."""
    sets = [DevSet(gold, tagger.analyse([each.text for each in gold])) for gold in dev_sets]
    card = _best(tagger.card, _CONFIDENCE, [_likelihood(each) for each in sets])
    card = _best(card, _TERMS, [_extraction(each) for each in sets])
    if pairings := [_pairing(each) for each in sets if any(gold.opinions for gold in each.gold)]:
        for name, values in _PAIRING.items():
            card = _best(card, {name: values}, pairings)
    return card


Measure = Callable[[Card], float]


def _best(card: Card, grid: Mapping[str, Sequence[float]], measures: list[Measure]) -> Card:
    cards = (replace(card, **dict(zip(grid, at, strict=True))) for at in product(*grid.values()))
    return max([card, *cards], key=lambda each: fmean(measure(each) for measure in measures))


def _likelihood(dev: DevSet) -> Measure:
    labels = [[term for term in each.terms if term.polarity != "conflict"] for each in dev.gold]
    spans = [[(term.start, term.end) for term in terms] for terms in labels]
    phrases, has_words = phrases_over(dev.analysis, spans)
    given = [term.polarity for terms in compress(labels, has_words) for term in terms]
    is_true = np.array(given)[:, None] == POLARITIES
    return lambda card: float(np.log(polarity_chances(phrases, card)[is_true]).mean())


def _extraction(dev: DevSet) -> Measure:
    terms = [each.terms for each in dev.gold]
    return lambda card: score_extraction(terms, find(dev.analysis, card)).f1


def _pairing(dev: DevSet) -> Measure:
    spans = [each.spans for each in dev.gold]
    return lambda card: score_pairing(dev.gold, score_spans(dev.analysis, spans, card)).f1
