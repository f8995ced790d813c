"""The statistics of a comparison, on simulated counts."""

import numpy as np
import pytest

from aspectstream.models.insights.differences import Counts, differences

SUBJECTS, PRODUCTS = 20, 30


def drawn(random, reviews, rates):
    return Counts(reviews, random.binomial(reviews, rates))


def shop(random):
    return random.beta(1, 12, (SUBJECTS, PRODUCTS)), random.integers(20, 200, PRODUCTS)


@pytest.mark.parametrize("scale", [1, 40])
def test_sides_that_differ_by_chance_alone_seldom_give_any_discovery(scale):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        rates, reviews = shop(random)
        sides = drawn(random, reviews, rates), drawn(random, reviews // scale, rates)
        alarms += any(each.change == "real" for each in differences([sides]))
    assert alarms <= 10


def test_a_change_of_mix_is_no_real_change_and_a_planted_one_is_found_beside_it():
    random, found = np.random.default_rng(1), []
    for _ in range(100):
        rates, reviews = shop(random)
        rates[0], rates[0, :5] = 0.02, 0.4
        later_rates, later_reviews = rates.copy(), reviews * np.r_[[6] * 5, [1] * 25]
        later_rates[1] += 0.06
        sides = drawn(random, reviews, rates), drawn(random, later_reviews, later_rates)
        found.append(differences([sides]))
    assert sum(mixed.change == "mix" for mixed, *_ in found) >= 95
    assert sum(planted.change == "real" for _, planted, *_ in found) >= 95
    assert sum(each.adjusted_low < 0.06 < each.adjusted_high for _, each, *_ in found) >= 95


def test_a_rise_that_the_mix_hides_is_still_real():
    before = Counts(np.array([1000, 1000]), np.array([[300, 20]]))
    after = Counts(np.array([500, 1500]), np.array([[200, 120]]))
    [found] = differences([(before, after)])
    assert (found.difference, found.change) == (0, "real") and found.adjusted_low > 0


@pytest.mark.parametrize("complaints", [(0, 0), (0, 3), (3, 3)])
def test_tiny_sides_get_wide_intervals_within_bounds(complaints):
    [found] = differences([tuple(Counts(np.array([3]), np.array([[n]])) for n in complaints)])
    assert -1 <= found.low < 0 < found.high <= 1 and found.change == "none"
    assert found[:3] == found[3:6]


def test_sides_with_no_product_in_common_have_no_adjusted_difference():
    sides = (
        Counts(np.array([200, 0]), np.array([[10, 0]])),
        Counts(np.array([0, 200]), np.array([[0, 60]])),
    )
    [apart], [rivals] = differences([sides]), differences([sides], rivals=True)
    assert apart[3:] == (None, None, None, "unclear")
    assert rivals[3:] == (None, None, None, "real")
