import random
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ingesting import ask, stored
from shop import record, review

from aspectstream.models.insights.clusters import doc2vec
from aspectstream.models.insights.coverage import Coverage, choose
from aspectstream.models.insights.highlights import cells
from aspectstream.processors.queries.briefs import briefs
from aspectstream.processors.queries.highlights import choose_by_clusters, highlights, pools


def cluster_highlights(selection, embed, top=5):
    [pool] = pools(selection)
    return choose_by_clusters(pool, top, None, embed)


def coverage_of(sets):
    rows, columns, keys = cells(sets)
    return Coverage(rows, columns, np.full(len(rows), 0.99), np.ones(len(keys)))


def of_dome(database, query, *arguments, **options):
    return ask(database, partial(query, **options), *arguments, product="dome")


def chatter(number, words=12):
    return " ".join(random.Random(number).sample([f"word{at}" for at in range(40)], words))


@given(
    st.lists(st.tuples(st.sets(st.integers(0, 9)), st.integers(0, 30)), max_size=12),
    st.integers(1, 5),
    st.none() | st.integers(1, 60),
)
def test_a_choice_keeps_to_its_limits_and_leaves_no_room_unused(rows, count, budget):
    costs = np.array([cost for _, cost in rows], int)
    chosen = choose(coverage_of([held for held, _ in rows]), costs, count, budget)
    room = np.inf if budget is None else budget - costs[chosen].sum()
    assert len(set(chosen)) == len(chosen) <= count and room >= 0
    assert len(chosen) == count or (np.delete(costs, chosen) > room).all()


def test_several_short_reviews_beat_one_that_fills_the_budget():
    coverage = coverage_of([{1, 2, 3}, {4, 5}, {6, 7}])
    assert sorted(choose(coverage, np.array([100, 50, 50]), 5, 100)) == [1, 2]


@pytest.mark.parametrize("praising", [95, 1000])
def test_a_minoritys_old_complaint_is_heard(tents, praising):
    record(tents, [review(n, "-zip", aside=chatter(n, 6)) for n in range(4)])
    record(tents, [review(n, "+poles", aside=chatter(n)) for n in range(4, 4 + praising)])
    found = of_dome(tents, highlights)
    assert len(found.review_ids) == 5
    held = [(each.subject, each.polarity) for each in found.opinions]
    assert held == [("poles", "positive"), ("fabric", "negative")]
    within = map(stored(tents).get, of_dome(tents, highlights, words=40).review_ids)
    assert 25 < sum(len(each.text.split()) for each in within) <= 40


def test_a_readers_priorities_choose_the_review(tents):
    said = ["+poles"] * 20 + ["+price"] * 2
    record(tents, [review(n, each, aside=chatter(n)) for n, each in enumerate(said)])
    for priorities, subject in ((None, "poles"), ({"price": 1.0}, "price")):
        [opinion] = of_dome(tents, highlights, top=1, priorities=priorities).opinions
        assert opinion.subject == subject


def test_all_products_at_once_get_what_each_gets_alone_and_aspects_as_points(tents, monkeypatch):
    monkeypatch.setattr("aspectstream.processors.queries.highlights._PRODUCTS_AT_ONCE", 3)
    monkeypatch.setattr("aspectstream.processors.queries.highlights._REVIEWS_AT_ONCE", 5)
    products = ["arch"] + ["bivvy"] * 4 + ["dome"] * 170 + ["yurt"] * 7
    said = ["+poles", "+poles -zip", "+price +poles"]
    record(
        tents,
        [review(n, said[n % 3], aside=chatter(n), product_id=at) for n, at in enumerate(products)],
    )
    options = {"top": 3, "words": None, "user_id": None, "embed": None}
    found = ask(tents, lambda selection: list(briefs(selection, None, **options)))
    assert [each.product_id for each in found] == sorted(set(products))
    for each in found:
        alone = ask(tents, partial(highlights, top=3), product=each.product_id)
        assert (each.review_ids, each.opinions) == (alone.review_ids, alone.opinions)
    dome = found[2]
    assert [(at.name, at.reviews, at.out_of) for at in dome.pros + dome.cons] == [
        ("poles", 170, 170),
        ("price", 57, 170),
        ("fabric", 56, 170),
    ]
    assert dome.cons[0].quote == "The zip is bad."
    assert dome.cons[0].quote in stored(tents)[dome.cons[0].review_id].text


def test_copies_and_bare_ratings_are_not_highlights(tents):
    record(tents, [review(0, rating=5)])
    assert of_dome(tents, highlights).review_ids == []
    assert of_dome(tents, cluster_highlights, doc2vec).review_ids == []
    record(tents, [review(n, "+poles") for n in (1, 2, 3)])
    assert len(of_dome(tents, highlights).review_ids) == 1
    assert len(of_dome(tents, cluster_highlights, doc2vec).review_ids) == 1


def test_clusters_of_clauses_are_split_by_rating(tents):
    def embed(clauses):
        topics = [["pitch" in clause, "rain" in clause] for clause in clauses]
        return np.array(topics) + np.random.default_rng(0).normal(0, 0.01, (len(clauses), 2))

    text = "we had to pitch it {0} and it met rain {0}"
    record(tents, [review(n, aside=text.format(n), rating=1 + 4 * (n > 2)) for n in range(11)])
    found = of_dome(tents, cluster_highlights, embed, top=2)
    assert {("rain" in each.subject, each.polarity) for each in found.opinions} == {
        (about_rain, side) for about_rain in (True, False) for side in ("positive", "negative")
    }
