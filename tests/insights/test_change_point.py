from math import inf, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from aspectstream.models.insights.change_point import Path, Rise
from aspectstream.models.insights.detector import Detector, Sensitivity
from aspectstream.processors.alerts.detectors import SENSITIVITY

COMPLAINTS = SENSITIVITY["complaint"]


def alarms(happened, rearmed_at=inf):
    detector, trials = Detector(), []
    for trial in (np.flatnonzero(happened) + 1).tolist():
        if alarm := detector.add(trial, (), COMPLAINTS, rearmed=trial > rearmed_at):
            detector.accept(alarm, COMPLAINTS)
            trials.append(trial)
    return trials


def draws(seed, *stretches):
    rates = np.concatenate([np.full(length, rate) for length, rate in stretches])
    return np.random.default_rng(seed).random(len(rates)) < rates


def test_surprise_is_the_hypergeometric_chance():
    assert Rise(200, 3, 30, 9).surprise == pytest.approx(-log(hypergeom.pmf(8, 229, 11, 29)))


@given(st.sets(st.integers(1, 300), min_size=1))
def test_the_corners_are_the_lower_hull_of_the_count(trials):
    path, points = Path(), [(0, 0)]
    for events, trial in enumerate(sorted(trials)):
        path.add(trial)
        points.append((trial - 1, events))
    assert set(path.corners) <= set(points)
    for slope in (0.01, 0.1, 0.3, 0.7, 1):
        lowest = min(y - slope * x for x, y in points)
        assert min(y - slope * x for x, y in [(0, 0), *path.corners]) == pytest.approx(lowest)


@pytest.mark.parametrize("rate", [0.005, 0.05, 0.3, 0.9])
@pytest.mark.parametrize("reviews", [40, 4000])
def test_false_alarms_are_rare_at_any_rate_and_any_size(rate, reviews):
    runs = [draws(seed, (reviews, rate)) for seed in range(40_000 // reviews)]
    assert sum(len(alarms(run)) for run in runs) <= 1


def test_a_defect_is_caught_within_ten_complaints():
    runs = [draws(seed, (500, 0.01), (200, 0.26)) for seed in range(50)]
    needed = [run[500 : alarms(run)[0]].sum() for run in runs]
    assert np.mean(np.array(needed) <= 10) >= 0.9


def test_a_slow_rise_in_a_common_complaint_is_caught_too():
    assert all(alarms(draws(seed, (2000, 0.1), (1000, 0.2))) for seed in range(10))


def test_a_lasting_defect_is_one_incident():
    counts = [len(alarms(draws(seed, (300, 0.02), (1500, 0.27)))) for seed in range(30)]
    assert counts == [1] * 30


def test_a_defect_that_returns_is_a_second_incident():
    for seed in range(10):
        run = draws(seed, (400, 0.02), (150, 0.3), (400, 0.02), (150, 0.3))
        first, second = alarms(run)
        assert 400 < first <= 550 and second > 950


def test_a_rearmed_detector_takes_a_lasting_rate_as_usual_and_catches_a_further_rise():
    for seed in range(10):
        run = draws(seed, (400, 0.02), (1200, 0.2), (100, 0.7))
        [first] = alarms(run)
        assert alarms(run[:1600], rearmed_at=600) == [first]
        assert 1600 < alarms(run, rearmed_at=600)[1] < 1660


def test_state_stays_small():
    detector, rng = Detector(), np.random.default_rng(0)
    for trial in (np.flatnonzero(draws(0, (100_000, 0.1))) + 1).tolist():
        assert (
            detector.add(trial, [f"word{rng.zipf(1.2)}"], Sensitivity(COMPLAINTS.threshold + 2))
            is None
        )
    assert len(detector.paths[""].corners) < 30 and len(detector.paths) <= 401
