import random
from datetime import date, timedelta

import pytest
from shop import DOME, MONDAY, SHELF, TENTS, deletion, publish, record, review, revised, stream

from aspectstream.models.errors import UserError
from aspectstream.processors.contribution import aspect_verdicts
from aspectstream.processors.events import Shelf
from aspectstream.processors.queries import reviews as review_queries
from aspectstream.processors.queries.aspects import category_view, product_grid, product_view
from aspectstream.processors.queries.reviews import one_review, review_page
from aspectstream.processors.queries.scope import category_scope, product_scope
from aspectstream.processors.queries.shelves import NotFoundError
from aspectstream.processors.queries.trends import all_weekly, trends

WEEK = 7 * 24
MIX = {"+poles": 0.5, "-pegs": 0.2, "-zip": 0.2, "=price": 0.1}


def every_id(store, scope, **filters):
    pages = [review_page(store, scope, limit=7, **filters)]
    while pages[-1].next:
        pages.append(review_page(store, scope, limit=7, cursor=pages[-1].next, **filters))
    return [each.review_id for page in pages for each in page.reviews]


def test_a_product_is_shown_against_its_category(tents):
    record(tents, stream((3, {"+poles": 1}), product_name="Dome 2", rating=4))
    record(tents, stream((50, {"-poles": 1, "-zip": 1}), start=10, product_id=None))
    view = product_view(tents, DOME)
    [poles] = view.aspects
    assert (view.product_name, view.reviews, view.stars, poles.positive) == ("Dome 2", 3, 4, 3)
    assert poles.low < poles.score < poles.high and poles.category_score < poles.score < 1

    category = category_view(tents, SHELF)
    assert [(each.aspect, each.negative) for each in category.aspects] == [
        ("poles", 50),
        ("fabric", 50),
    ]
    assert [(each.name, each.negative) for each in category.aspects[1].sub_aspects] == [("zip", 50)]
    assert [each.product_id for each in product_grid(tents, SHELF).products] == ["dome"]


def test_three_reviews_never_top_a_ranking(tents):
    record(tents, stream((3, {"+poles": 1}), product_id="new"))
    record(tents, stream((90, {"+poles": 1}), (10, {"-poles": 1}), start=10))
    record(tents, stream((120, {"+poles": 1}), (40, {"-poles": 1}), start=200, product_id="old"))
    ranked = product_grid(tents, SHELF, best_at="Poles").products
    assert ranked[0].product_id == "dome"
    page = product_grid(tents, SHELF, limit=1, offset=1)
    assert (page.total, [each.product_id for each in page.products]) == (3, ["dome"])


def test_a_late_review_lands_in_its_own_week_and_an_undated_one_in_none(tents):
    record(tents, [review(WEEK, "+poles"), review(1, "-poles", created_at=None)], live=True)
    record(tents, [review(WEEK - 1, "-pegs"), review(0, "+poles"), review(2, "+poles")], live=True)
    [trend] = trends(tents, DOME)
    assert [(w.week, w.positive, w.negative, w.mean, w.support_rate) for w in trend.weeks] == [
        (date(2026, 1, 5), 2, 1, 0.3, 0.667),
        (date(2026, 1, 12), 1, 0, 0.9, 0.75),
    ]
    assert product_view(tents, DOME).aspects[0].negative == 2
    assert trends(tents, DOME, ["poles"], weeks=1)[0].weeks == trend.weeks[1:]


def test_the_support_rate_forgets_after_180_days(embedded_tents):
    record(embedded_tents, [review(0, "-poles"), *(review(n * WEEK, "+poles") for n in (25, 26))])
    assert [week.support_rate for week in trends(embedded_tents, DOME)[0].weeks] == [0, 0.5, 1]


def test_weeks_follow_edits_and_deletions_and_add_up_to_the_category(tents):
    moved, gone = review(0, "-poles"), review(1, "-poles")
    record(tents, [moved, gone, review(WEEK, "+poles", product_id="tunnel")])
    record(tents, [revised(moved, created_at=MONDAY + timedelta(8)), deletion(gone)])
    counted = [
        (row.product_id, row.week.day, row.positive, row.negative) for row in all_weekly(tents)
    ]
    assert counted == [("dome", 12, 0, 1), ("tunnel", 12, 1, 0)]
    [row] = all_weekly(tents, by_product=False)
    assert (row.product_id, row.positive, row.negative) == (None, 1, 1)


def test_paging_finds_exactly_the_reviews_behind_each_number(tents, monkeypatch):
    monkeypatch.setattr(review_queries, "_DIGESTS_A_READ", 20)
    monkeypatch.setattr(review_queries, "_MOST_DIGESTS", 40)
    reviews, rng = stream((3 * WEEK // 2, MIX)), random.Random(0)
    for each in reviews:
        each.product_id = rng.choice(["dome", "tunnel", None])
        each.polarity = rng.choice(["positive", "negative"])
        each.created_at = each.created_at if rng.random() < 0.9 else None
    record(tents, reviews)

    for scope in (DOME, TENTS):
        for aspect in (None, "a1", "a3"):
            for polarity in (None, "negative"):
                for week in (None, date(2026, 1, 11), date(2026, 1, 12)):
                    expected = [
                        each.review_id
                        for each in reviews
                        if scope.product_id in (None, each.product_id)
                        and (side := aspect_verdicts(each).get(aspect) if aspect else each.polarity)
                        and polarity in (None, side)
                        and (not week or each.created_at)
                        and (not week or each.created_at.isocalendar()[1] == week.isocalendar()[1])
                    ]
                    found = every_id(tents, scope, aspect=aspect, polarity=polarity, week=week)
                    assert sorted(found) == expected
    about_pegs = [each.review_id for each in reviews if "pegs" in each.text]
    assert sorted(every_id(tents, TENTS, aspect="poles", sub_aspect="pegs")) == about_pegs


def test_a_product_in_two_languages_has_a_view_of_each(tents):
    publish(tents, {"a1": ["帐篷"]}, Shelf("tents", "zh"))
    record(tents, [review(0, "+poles"), review(1, "+poles")])
    record(tents, [review(2, "-帐篷", language="zh", aspects={"a1": ["帐篷"]})])
    assert product_scope(tents, "dome") == DOME
    assert product_view(tents, product_scope(tents, "dome", "zh")).aspects[0].aspect == "帐篷"
    assert every_id(tents, DOME) == ["r00002", "r00001", "r00000"]


def test_bare_ratings_do_not_hide_the_language_that_has_aspects(sqlite_store):
    publish(sqlite_store, {"a1": ["帐篷"]}, Shelf("tents", "zh"))
    record(sqlite_store, [*stream((3, {}), version=0, rating=5), review(3, language="zh")])
    assert product_scope(sqlite_store, "dome").shelf.language == "zh"


def test_mistakes_are_named(embedded_tents):
    store = embedded_tents
    record(store, [review(0, "+poles")])
    for ask, cause in (
        (lambda: product_scope(store, "yurt"), "no reviews of the product 'yurt'"),
        (lambda: category_scope(store, "tents", "fi"), "Choose from en"),
        (lambda: trends(store, DOME, ["smell"]), "Choose from poles, fabric"),
        (lambda: one_review(store, "r9"), "no review 'r9'"),
    ):
        with pytest.raises(NotFoundError, match=cause):
            ask()
    for cursor in ("?", "abcde", "é", "_w"):
        with pytest.raises(UserError, match="not a cursor"):
            review_page(store, DOME, cursor=cursor)
    assert every_id(store, DOME, week=date.min) == every_id(store, DOME, week=date.max) == []
