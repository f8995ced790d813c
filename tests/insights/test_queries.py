import random
from datetime import date, timedelta
from functools import partial

import pytest
from ingesting import ask, deletion, stored
from msgspec.structs import replace
from shop import MONDAY, publish, record, review, stream

from aspectstream.models.errors import NotFoundError, UserError
from aspectstream.processors.ingest.verdicts import polarities_on
from aspectstream.processors.queries.aspects import category_view, product_grid, product_view
from aspectstream.processors.queries.overview import categories
from aspectstream.processors.queries.reviews import one_review, review_page
from aspectstream.processors.queries.trends import all_weekly, trends

WEEK = 7 * 24
MIX = {"+poles": 0.5, "-pegs": 0.2, "-zip": 0.2, "=price": 0.1}
DOME = {"product": "dome"}


def aspect_polarities(review):
    return polarities_on((each.aspect_id, each) for each in review.mentions if each.aspect_id)


def pages_of(database, wanted, **options):
    page = partial(review_page, limit=7, **options)
    pages = [ask(database, page, **wanted)]
    while pages[-1].next:
        pages.append(ask(database, partial(page, cursor=pages[-1].next), **wanted))
    return [[each.review_id for each in page.reviews] for page in pages]


def every_id(database, wanted, **options):
    return [review_id for page in pages_of(database, wanted, **options) for review_id in page]


def test_a_product_is_shown_against_its_category(tents):
    record(tents, stream((3, {"+poles": 1}), product_name="Dome 2", rating=4))
    record(tents, stream((50, {"-poles": 1, "-zip": 1}), start=10, product_id=None))
    view = ask(tents, product_view, **DOME)
    [poles] = view.aspects
    assert (view.product_name, view.reviews, view.stars, poles.positive) == ("Dome 2", 3, 4, 3)
    assert poles.low < poles.score < poles.high and poles.category_score < poles.score < 1

    category = ask(tents, category_view)
    assert [(each.aspect, each.negative) for each in category.aspects] == [
        ("poles", 50),
        ("fabric", 50),
    ]
    assert [(each.name, each.negative) for each in category.aspects[1].sub_aspects] == [("zip", 50)]
    assert [each.product_id for each in ask(tents, product_grid).products] == ["dome"]


@pytest.mark.parametrize("wanted", [{}, {"stars": "1-5"}])
def test_mean_stars_are_of_the_ratings_as_they_were_given(tents, wanted):
    record(tents, [review(0, rating=3.5), review(1, rating=4.5), review(2, "+poles")])
    record(tents, stream((6, {}), start=10, product_id="tunnel", rating=4.6))
    assert ask(tents, product_view, **DOME, **wanted).stars == 4
    assert ask(tents, product_view, product="tunnel", **wanted).stars == 4.6
    assert ask(tents, category_view, **wanted).stars == 4.45


def test_three_reviews_never_top_a_ranking(tents):
    record(tents, stream((3, {"+poles": 1}), product_id="new"))
    record(tents, stream((90, {"+poles": 1}), (10, {"-poles": 1}), start=10))
    record(tents, stream((120, {"+poles": 1}), (40, {"-poles": 1}), start=200, product_id="old"))
    ranked = ask(tents, partial(product_grid, best_at="Poles")).products
    assert ranked[0].product_id == "dome"
    page = ask(tents, partial(product_grid, limit=1, offset=1))
    assert (page.total, [each.product_id for each in page.products]) == (3, ["dome"])


def test_the_best_at_an_aspect_may_be_the_least_reviewed_of_hundreds(tents):
    record(tents, [review(n, "-poles", product_id=f"p{n // 4}") for n in range(1000)])
    record(tents, stream((3, {"+poles": 1}), start=1000))
    grid = ask(tents, partial(product_grid, best_at="poles", limit=1))
    assert (grid.total, grid.products[0].product_id) == (251, "dome")


def test_a_late_review_lands_in_its_own_week_and_an_undated_one_in_none(tents):
    record(tents, [review(WEEK, "+poles"), review(1, "-poles", created_at=None)])
    record(tents, [review(WEEK - 1, "-pegs"), review(0, "+poles"), review(2, "+poles")], live=True)
    [trend] = ask(tents, trends, **DOME)
    assert [(w.week, w.positive, w.negative, w.mean, w.support_rate) for w in trend.weeks] == [
        (date(2026, 1, 5), 2, 1, 0.3, 0.667),
        (date(2026, 1, 12), 1, 0, 0.9, 0.75),
    ]
    assert ask(tents, product_view, **DOME).aspects[0].negative == 2
    assert ask(tents, partial(trends, weeks=1), ["poles"], **DOME)[0].weeks == trend.weeks[1:]


def test_the_support_rate_forgets_after_180_days(tents):
    record(tents, [review(0, "-poles"), *(review(n * WEEK, "+poles") for n in (25, 26))])
    assert [week.support_rate for week in ask(tents, trends)[0].weeks] == [0, 0.5, 1]


def test_weeks_follow_edits_and_deletions_and_add_up_to_the_category(tents):
    moved, gone = review(0, "-poles"), review(1, "-poles")
    record(tents, [moved, gone, review(WEEK, "+poles", product_id="tunnel")])
    record(tents, [replace(moved, created_at=MONDAY + timedelta(8)), deletion(gone.review_id)])
    counted = [
        (row.product_id, row.week.day, row.positive, row.negative) for row in ask(tents, all_weekly)
    ]
    assert counted == [("dome", 12, 0, 1), ("tunnel", 12, 1, 0)]
    [row] = ask(tents, partial(all_weekly, by_product=False))
    assert (row.product_id, row.positive, row.negative) == (None, 1, 1)


def test_paging_finds_exactly_the_reviews_behind_each_number(tents):
    sent, rng = stream((3 * WEEK // 2, MIX)), random.Random(0)
    for each in sent:
        each.product_id, each.user_id = rng.choice(["dome", "tunnel", None]), each.review_id
        each.created_at = each.created_at if rng.random() < 0.9 else None
    record(tents, sent)
    reviews = sorted(stored(tents).values(), key=lambda each: each.review_id)

    for wanted in (DOME, {}):
        for aspect in (None, "a1", "a3"):
            for polarity in (None, "negative"):
                for week in (None, date(2026, 1, 11), date(2026, 1, 12)):
                    expected = [
                        each.review_id
                        for each in reviews
                        if wanted.get("product") in (None, each.product_id)
                        and (
                            side := aspect_polarities(each).get(aspect) if aspect else each.polarity
                        )
                        and polarity in (None, side)
                        and (not week or each.created_at)
                        and (not week or each.created_at.isocalendar()[1] == week.isocalendar()[1])
                    ]
                    found = every_id(tents, wanted, aspect=aspect, polarity=polarity, week=week)
                    assert sorted(found) == expected
    about_pegs = [each.review_id for each in reviews if "pegs" in (each.text or "")]
    assert sorted(every_id(tents, {}, aspect="poles", sub_aspect="pegs")) == about_pegs


def test_a_page_that_has_a_next_is_full_however_few_reviews_match(tents):
    record(tents, stream((14, {"-zip": 1}), (6000, {"+poles": 1})), size=7000)
    for wanted, options in (({"matching": "zip"}, {}), ({}, {"aspect": "fabric"})):
        assert list(map(len, pages_of(tents, wanted, **options))) == [7, 7]
    assert pages_of(tents, {}, aspect="price") == [[]]


def test_a_product_in_two_categories_shows_both_and_opens_its_own_reviews(tents):
    publish(tents, {"a1": ["apps"], "a2": ["sound"]}, category="gadgets")
    record(tents, stream((3, {"+poles": 1, "+zip": 1}), rating=5))
    record(tents, stream((2, {"-sound": 1}), start=10, category="gadgets", rating=1))
    view = ask(tents, product_view, **DOME)
    assert (view.reviews, view.stars, view.categories) == (5, 3.4, ["tents", "gadgets"])
    assert [(each.category, each.aspect, each.negative) for each in view.aspects] == [
        ("tents", "poles", 0),
        ("tents", "fabric", 0),
        ("gadgets", "sound", 2),
    ]
    assert every_id(tents, DOME, aspect="sound") == ["r00011", "r00010"]
    assert every_id(tents, DOME | {"category": "gadgets"}, aspect="a2") == ["r00011", "r00010"]
    with pytest.raises(UserError, match="fabric and sound"):
        every_id(tents, DOME, aspect="a2")


def test_a_product_in_two_languages_counts_the_reviews_that_it_lists(tents):
    publish(tents, {"a1": ["帐篷"]}, language="zh")
    record(tents, [review(0, "+poles"), review(1, "+poles"), review(2, "-帐篷", language="zh")])
    for wanted, ids, aspects in (
        (DOME, ["r00002", "r00001", "r00000"], ["poles", "帐篷"]),
        (DOME | {"language": "zh"}, ["r00002"], ["帐篷"]),
    ):
        view = ask(tents, product_view, **wanted)
        assert every_id(tents, wanted) == ids and view.reviews == len(ids)
        assert [each.aspect for each in view.aspects] == aspects


def test_bare_ratings_do_not_hide_the_language_that_has_aspects(database):
    publish(database, {"a1": ["帐篷"]}, language="zh")
    record(database, [*stream((3, {}), rating=5), review(3, "+帐篷", language="zh")])
    assert ask(database, product_view, **DOME).language == "zh"
    assert ask(database, lambda selection: selection.main().corpus.language) == "zh"


def test_a_category_is_one_in_any_letter_case(any_database):
    record(any_database, [review(0, category="Tablets"), review(1, "+price", category="tablets")])
    record(any_database, [review(2, "+price", category="TABLETS")], live=True)
    publish(any_database, category="tablets")
    [row] = ask(any_database, categories, category="taBLets")
    assert (row.category, row.reviews, row.lexicon_version) == ("Tablets", 3, 1)
    assert ask(any_database, category_view).aspects[0].positive == 2


def test_mistakes_are_named(tents):
    record(tents, [review(0, "+poles")])
    for query, wanted, cause in (
        (product_view, {"product": "yurt"}, "no reviews of the product 'yurt'"),
        (category_view, {"category": "pans"}, "There are: tents"),
        (category_view, {"language": "fi"}, "languages are: en"),
        (partial(trends, aspects=["smell"]), DOME, "Choose from poles, fabric"),
        (lambda selection: one_review(selection.db, "r9"), {}, "no review 'r9'"),
    ):
        with pytest.raises(NotFoundError, match=cause):
            ask(tents, query, **wanted)
    for cursor in ("?", "abcde", "é", "_w"):
        with pytest.raises(UserError, match="not a cursor"):
            ask(tents, partial(review_page, cursor=cursor))
    assert every_id(tents, DOME, week=date.min) == every_id(tents, DOME, week=date.max) == []
