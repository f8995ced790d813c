from types import SimpleNamespace

import pytest
from sklearn.metrics import f1_score

from aspectstream.models.tagger.gold import Gold, Label, Opinion
from aspectstream.models.tagger.scorecard import score_extraction, score_pairing, score_polarity


def guess(polarity, start=0, end=3, confidence=0.95, implicit=False):
    return SimpleNamespace(**locals())


def test_polarity_scores():
    truths = ["positive", "positive", "positive", "negative", "neutral", "conflict"]
    guesses = ["positive", "negative", "negative", "negative", "positive", "positive"]
    confidences = [1.0, 0.5, 0.9, 0.5, 0.9, 0.1]
    scores = score_polarity(
        [[Label(0, 3, truth)] for truth in truths],
        [[guess(each, confidence=c)] for each, c in zip(guesses, confidences, strict=True)],
    )
    assert (scores.count, scores.accuracy) == (5, 0.4)
    assert scores.macro_f1 == pytest.approx(f1_score(truths[:5], guesses[:5], average="macro"))
    assert scores.calibration_error == pytest.approx((2.8 - 1) / 5)
    worst = scores.confusions[0]
    assert (worst.gold, worst.predicted, worst.count) == ("positive", "negative", 2)
    assert [mistake.text for mistake in worst.examples] == [2, 1]


def test_a_gold_term_is_hit_once_by_an_overlap_that_agrees():
    gold = [Label(0, 8, "positive"), Label(10, 14, "negative"), Label(20, 24, "neutral")]
    found = [
        *(guess("positive", 0, 3), guess("positive", 4, 8), guess("positive", 10, 14)),
        *(guess("neutral", 20, 24), guess("negative", 10, 14, implicit=True)),
    ]
    scores = score_extraction([gold], [found])
    assert (scores.precision, scores.recall, scores.f1) == (1 / 3, 1 / 2, 2 / 5)


def test_pairing_needs_the_terms_own_opinion():
    terms = [Label(5, 8, "positive"), Label(14, 17, "negative")]
    opinions = [Opinion(0, 4, "positive", "fit"), Opinion(10, 13, "negative", "zip")]
    paired = SimpleNamespace(opinion="Good", sentence=(0, 17))
    assert score_pairing([Gold("Good fit, bad zip", terms, opinions)], [[paired] * 2]).f1 == 0.5


def test_nothing_to_score():
    assert score_polarity([], []).accuracy == score_extraction([[]], [[]]).f1 == 0
