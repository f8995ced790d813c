"""Choose the card's settings on labelled texts that training never saw. It needs no PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress, product
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..errors import UserError
from ..tagger.analysis import Analysis, rounded
from ..tagger.card import Card
from ..tagger.findings import find, phrases_over, polarity_chances, score_spans
from ..tagger.gold import Gold
from ..tagger.reading import POLARITIES
from ..tagger.scorecard import score_complaints, score_extraction, score_pairing
from ..tagger.stance import evidence, rating_prior
from ..tagger.tagger import Tagger

_CONFIDENCE = {
    "temperature": [n / 10 for n in range(6, 21)],
    "neutral_bias": [n / 10 for n in range(-15, 11)],
}
_TERMS = {"target_share": [0.0, 0.25, 0.4, 0.5, 0.55], "term_threshold": [0.3, 0.36, 0.42, 0.48]}
"""The share stops where a sure term that nobody judges ("I charged the battery") would be lost."""
_VETO = {"veto_threshold": [0.1, 0.2, 0.3]}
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
    """Each set counts equally, however large. What no set has labels for is left as it is."""
    every = [
        DevSet(gold, tagger.analyse([g.text for g in gold], [rating_prior(g.rating) for g in gold]))
        for gold in dev_sets
    ]
    card = tagger.card
    if with_clauses := [each for each in every if any(gold.clauses for gold in each.gold)]:
        card = replace(card, stance_weights=_stance_weights(with_clauses))
    if sets := [each for each in every if any(gold.terms for gold in each.gold)]:
        card = _best(card, _CONFIDENCE, [_likelihood(each) for each in sets])
        card = _best(card, _TERMS, [_extraction(each) for each in sets])
    if with_clauses:
        card = _best(card, _VETO, [_complaints(each) for each in with_clauses])
    if pairings := [_pairing(each) for each in sets if any(gold.opinions for gold in each.gold)]:
        for name, values in _PAIRING.items():
            card = _best(card, {name: values}, pairings)
    return card


Measure = Callable[[Card], float]


def _best(card: Card, grid: Mapping[str, Sequence[float]], measures: list[Measure]) -> Card:
    cards = (replace(card, **dict(zip(grid, at, strict=True))) for at in product(*grid.values()))
    return max([card, *cards], key=lambda each: fmean(measure(each) for measure in measures))


def _stance_weights(sets: list[DevSet]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    from sklearn.linear_model import LogisticRegression

    rows, labels = [], []
    for gold, analysis in sets:
        words, firsts = analysis.words, analysis.clause_bounds[:-1]
        places = zip(words.text[firsts], words.start[firsts], evidence(analysis), strict=True)
        for text, start, row in places:
            if held := [c.polarity for c in gold[text].clauses or () if c.start <= start < c.end]:
                rows.append(row)
                labels.append(held[0])
    # Labelled reviews seldom hold a list of pros or cons, so its weight is not learnt.
    given, learnt = np.array(rows), []
    for side, usual in zip(("negative", "positive"), Card(0, "", 0).stance_weights, strict=True):
        is_side = np.isin(labels, [side, "conflict"])
        if is_side.all() or not is_side.any():
            raise UserError(f"Label some clauses as {side} and some as not, to calibrate stance.")
        model = LogisticRegression(max_iter=1000).fit(given[:, :-2], is_side)
        learnt.append((*rounded(model.coef_[0]), usual[-2], *rounded(model.intercept_)))
    return learnt[0], learnt[1]


def _complaints(dev: DevSet) -> Measure:
    clauses = [each.clauses or [] for each in dev.gold]
    return lambda card: score_complaints(clauses, find(dev.analysis, card)).f1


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
