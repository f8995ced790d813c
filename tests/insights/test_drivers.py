from datetime import date, timedelta

import numpy as np
import pytest
from ingesting import ask
from shop import MONDAY, phases, record, review, stream

from aspectstream.models.errors import UserError
from aspectstream.models.insights.regression import regress
from aspectstream.processors.queries.drivers import star_drivers
from aspectstream.processors.queries.sales import sales_drivers
from aspectstream.processors.queries.trends import all_weekly
from aspectstream.streams.files.sales import read_sales


def covers(effect, truth):
    return effect.low < truth < effect.high


def test_intervals_cover_planted_coefficients_95_times_in_100_under_unequal_noise():
    rng, planted, hits = np.random.default_rng(0), np.array([-1, 0, 0.5]), []
    for _ in range(400):
        x = (rng.random((400, 3)) < (0.1, 0.3, 0.5)).astype(float)
        y = 4 + x @ planted + rng.normal(size=400) * (0.3 + x[:, 0])
        hits.append(list(map(covers, regress(x, y).effects, planted)))
    assert np.mean(hits, axis=0) == pytest.approx(0.95, abs=0.03)


def test_intervals_hold_when_each_products_weeks_move_together():
    rng, product, hits = np.random.default_rng(0), np.repeat(np.arange(30), 40), []
    for _ in range(400):
        x, noise = rng.normal(size=(2, 30, 40)).cumsum(axis=2).reshape(2, -1)
        x += product
        fit = regress(x[:, None], 2 * x + 10 * product + noise, groups=product, clusters=product)
        hits.append(covers(fit.effects[0], 2))
    assert np.mean(hits) == pytest.approx(0.95, abs=0.03)


def test_columns_that_cannot_be_told_apart_get_no_effect():
    twin, other = np.random.default_rng(0).normal(size=(2, 50))
    *unknown, known = regress(
        np.column_stack([twin, twin, np.full(50, 0.1), other]), 3 * other
    ).effects
    assert unknown == [None] * 3 and known.coefficient == pytest.approx(3)


def test_what_to_fix_first_weighs_the_cost_of_a_complaint_by_how_many_make_it(tents):
    planted = {"-zip": -1.2, "-poles": -0.5, "+price": 0.4, "-overall": 0}
    said = phases((1500, {"-zip": 0.05, "-poles": 0.3, "+price": 0.3, "-overall": 0.1}))
    noise = np.random.default_rng(0).normal(0, 0.2, len(said)).tolist()
    record(
        tents,
        [
            review(n, words, rating=3.8 + sum(map(planted.get, words.split())) + noise[n])
            for n, words in said.items()
        ],
    )
    record(tents, stream((10, {"-zip": 1}), start=2000, product_id="unrated"))
    fit = ask(tents, star_drivers)
    poles, fabric = fit.drivers
    assert (poles.aspect, fit.observations) == ("poles", 1500) and "not proof of cause" in fit.note
    for driver, planted_cost in ((poles, 0.5), (fabric, 1.2)):
        assert abs(driver.coefficient + planted_cost) < 3 * driver.standard_error < 0.1
        assert driver.worth == pytest.approx(planted_cost * driver.complaint_share, rel=0.1)
    assert ask(tents, star_drivers, product="unrated").drivers[0].worth == -fabric.coefficient


def test_too_little_data_is_said_and_not_fitted(tents):
    record(tents, stream((15, {"-zip": 0.5}), rating=3))
    sales = {"dome": {MONDAY.date(): 5.0}}
    for fit in (ask(tents, star_drivers), ask(tents, sales_drivers, sales)):
        assert fit.drivers == [] and fit.note.startswith("Too few")


@pytest.mark.parametrize("products", [1, 25])
def test_planted_effects_on_sales_are_recovered(sqlite_tents, products):
    rng, reviews = np.random.default_rng(0), []
    for product in range(products):
        for week in range(80):
            said = f"{rng.choice(['+', '-'])}poles {rng.choice(['+', '-'])}zip"
            fields = {"product_id": f"p{product}", "created_at": MONDAY + timedelta(weeks=week)}
            reviews.append(review(100 * product + week, said, **fields))
    record(sqlite_tents, reviews)
    planted, sales = {"poles": 80, "fabric": -20}, {}
    for row in ask(sqlite_tents, all_weekly):
        weeks = sales.setdefault(row.product_id, {})
        usual = weeks.get(row.week, 100 * int(row.product_id[1:]) + rng.normal(0, 3))
        weeks[row.week] = usual + planted[row.aspect] * row.support_rate
    poles, fabric = ask(sqlite_tents, sales_drivers, sales).drivers
    assert covers(poles, 80) and covers(fabric, -20) and poles.low > 40


def test_sales_are_summed_by_week(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text('SKU,Date,Units\np1,2026-01-05,2\np1,2026-01-11,"1,000"\np1,2026-01-12,0\n')
    assert read_sales(path) == {"p1": {date(2026, 1, 5): 1002, date(2026, 1, 12): 0}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("product_id,week,sales\np1,2026-01-05,nan\n", "row 2: the sales figure 'nan'"),
        ("product_id,week,sales\np1,soon,3\n", "row 2: 'soon' is not a date"),
        ("product_id,sales\np1,3\n", "each row needs"),
        ("product_id,week,sales\n", "holds no sales"),
    ],
)
def test_a_bad_sales_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "sales.csv").write_text(content)
    with pytest.raises(UserError, match=cause):
        read_sales(tmp_path / "sales.csv")
