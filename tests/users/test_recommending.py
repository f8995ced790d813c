import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from aspectstream.models.arrays import unit
from aspectstream.models.errors import UserError
from aspectstream.models.papers.rcm.predictor import Rcm
from aspectstream.models.recommendation import blend, matrices
from aspectstream.models.recommendation.blend import Blend
from aspectstream.models.recommendation.history import WORD_COLUMNS, History
from aspectstream.models.recommendation.packing import pack, unpack
from aspectstream.processors.filters import Filter
from aspectstream.processors.queries.aspects import product_view
from aspectstream.processors.queries.profiles import profile
from aspectstream.processors.users.fitting import refit
from aspectstream.processors.users.recommendations import METHODS, Recommender


def random_history(users, products, reviews, seed=0, regions=3):
    draw = np.random.default_rng(seed)

    def ones(columns, each=1):
        places = np.repeat(np.arange(reviews), each), draw.integers(columns, size=reviews * each)
        return csr_array((np.ones(reviews * each, np.float32), places), (reviews, columns))

    stars, mentions, words = (
        draw.integers(1, 6, reviews).astype(np.float32),
        ones(6, 3),
        ones(300, 8),
    )
    words.resize(reviews, WORD_COLUMNS)
    return History(
        users=users,
        user=draw.integers(-1, users, reviews),
        day=np.arange(reviews, dtype=np.float32),
        stars=stars,
        refined=stars + draw.integers(1, 10, reviews).astype(np.float32) / 10,
        product=ones(products),
        region=ones(regions),
        words=words,
        mentions=mentions,
        verdicts=mentions.sign(),
    )


def test_rcm_is_equation_5():
    history = random_history(users=12, products=15, reviews=80)
    model = Rcm.fit(history)
    priorities, regions, ratings = (
        m.toarray() for m in (model.priorities, model.regions, model.ratings)
    )

    priorities += 5 * priorities.sum(axis=0) / priorities.sum()

    def pearson(a, b):
        return np.corrcoef(a, b)[0, 1] if min(a.std(), b.std()) > 1e-4 else 0

    def on_ratings(a, b):
        both = (a > 0) & (b > 0)
        a, b = (a - a[a > 0].mean())[both], (b - b[b > 0].mean())[both]
        return a @ b / np.sqrt((a @ a) * (b @ b) + 1e-9)

    w = 1 - regions[0].max()
    final = [
        (
            w * pearson(priorities[0], f)
            + (1 - w) * pearson(regions[0], r)
            + on_ratings(ratings[0], m)
        )
        / 2
        for f, r, m in zip(priorities, regions, ratings, strict=True)
    ]
    [scores] = model.scores(history.of_users(np.array([0])))
    assert scores == pytest.approx(np.clip(final, 0, None) @ ratings, abs=0.01)


@settings(max_examples=25)
@given(st.integers(1, 8), st.integers(1, 8), st.integers(1, 40), st.sampled_from([Blend, Rcm]))
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_any_small_shop_is_scored_alike_alone_in_a_batch_and_after_saving(
    users, products, reviews, kind
):
    history = random_history(users, products, reviews)
    model = kind.fit(history)
    together = model.scores(history.of_users(np.arange(users)))
    assert np.isfinite(together).all()
    alone = unpack(kind, pack(model)).scores(history.of_users(np.array([users - 1])))
    assert alone[0] == pytest.approx(together[-1], abs=0.01)


@pytest.mark.parametrize("kind", [Blend, Rcm])
def test_a_model_grows_in_step_with_the_shop(kind):
    small, large = (len(pack(kind.fit(random_history(n, n, 8 * n)))) for n in (300, 1200))
    assert large < 5 * small


@pytest.fixture
def shortlisting(monkeypatch):
    """Treats a catalogue of over 30 products as a large one."""
    monkeypatch.setattr(blend, "ALL_SCORED_UP_TO", 30)
    monkeypatch.setattr(blend, "_SHORTLIST", 30)


def test_a_shortlist_gets_the_scores_that_the_whole_catalogue_would(shortlisting):
    history = random_history(users=40, products=90, reviews=300)
    model, users = Blend.fit(history), history.of_users(np.arange(40))
    scores, reviewed = model.scores(users), (users.authors() @ users.product).toarray()
    for allowed in (np.full(90, True), np.arange(90) % 2 == 0, np.arange(90) < 2):
        best, exact = model.best(users, 3, allowed), users.best_unreviewed(scores, 3, allowed)
        for user, (products, own) in enumerate(best):
            assert own == pytest.approx(scores[user, products], abs=1e-3)
            assert allowed[products].all() and not reviewed[user, products].any()
            assert len(set(products)) == len(exact[user][0])
        [(alone, _)] = model.best(history.of_users(np.array([39])), 3, allowed)
        assert alone.tolist() == best[39][0].tolist()


def test_fitting_sees_the_same_signals_when_only_the_rivals_are_scored(request):
    history = random_history(users=40, products=90, reviews=300)
    whole = blend._choice_sets(history)
    request.getfixturevalue("shortlisting")
    assert np.allclose(blend._choice_sets(history), whole, atol=1e-3, equal_nan=True)


def test_nearest_neighbours_are_found_without_comparing_every_pair(monkeypatch):
    draw = np.random.default_rng(0)
    vectors = unit(draw.normal(size=(20, 16)).repeat(60, axis=0) + draw.normal(0, 0.3, (1200, 16)))
    exact = matrices.nearest(vectors, 10)
    monkeypatch.setattr(matrices, "_MOST_COMPARED", 300)
    monkeypatch.setattr(matrices, "_CLUSTER_SIZE", 30)
    assert exact.multiply(matrices.nearest(vectors, 10)).nnz > 0.95 * exact.nnz


@pytest.fixture
def players(shop):
    """Drummers and guitarists keep to their own products, and everybody hates the kazoo."""
    shop.publish(sound="sound", price="price")
    draw, rows = random.Random(0), []
    for user in range(60):
        kind, aspect = ("drum", "sound") if user % 2 else ("guitar", "price")
        for number in draw.sample(range(8), 4):
            rows.append(
                (user, f"{kind}{number}", 5, f"I play {kind} daily. The {aspect} is great.")
            )
    rows += [(f"k{user}", "kazoo", 1, "The sound is awful.") for user in range(30)]
    draw.shuffle(rows)
    shop.add(
        *(
            {
                "review_id": str(at),
                "user_id": f"u{user}",
                "product_id": product,
                "rating": stars,
                "text": text,
                "created_at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(at),
            }
            for at, (user, product, stars, text) in enumerate(rows)
        )
    )
    return shop


def offered(recommender, user, *arguments, **options):
    [found] = recommender.recommend([user], *arguments, **options)
    return found


def ids(recommendations):
    return [each.product_id for each in recommendations.products]


@pytest.mark.parametrize("method", ["blend", "rcm"])
def test_a_drummer_is_offered_the_other_drums_and_told_why(players, method):
    found = offered(Recommender(players.database), "u1", top=4, method=method)
    own = players.ask(profile, "u1").refined_ratings
    assert {*ids(found), *own} == {f"drum{number}" for number in range(8)}
    reviews = players.ask(product_view, product=found.products[0].product_id).reviews
    assert found.products[0].because == f"you care about sound; 100% of {reviews} reviews praise it"


def test_a_short_shortlist_still_holds_the_other_drums(players, monkeypatch):
    monkeypatch.setattr(blend, "ALL_SCORED_UP_TO", 8)
    monkeypatch.setattr(blend, "_SHORTLIST", 12)
    monkeypatch.setattr(blend, "_SHORTLISTED_FOR_EACH", 1)
    found = offered(Recommender(players.database), "u1", top=4)
    own = players.ask(profile, "u1").refined_ratings
    assert {*ids(found), *own} == {f"drum{number}" for number in range(8)}


def test_a_newcomer_gets_what_is_liked_and_their_first_review_counts_at_once(players):
    recommender = Recommender(players.database)
    for method in METHODS:
        assert ids(offered(recommender, "new", 99, method))[-1] == "kazoo"
    first = {"review_id": "n", "user_id": "new", "product_id": "guitar0", "text": "Great price."}
    players.add(first)
    assert sorted(ids(offered(recommender, "new", 7))) == [f"guitar{n}" for n in range(1, 8)]


def test_the_filter_keeps_the_products_that_have_such_a_review(players):
    recommender = Recommender(players.database)
    assert ids(offered(recommender, "u1", 99, wanted=Filter(stars="1-2"))) == ["kazoo"]
    guitars = ids(offered(recommender, "u1", 99, wanted=Filter(matching="guitar")))
    assert sorted(guitars) == [f"guitar{number}" for number in range(8)]


def test_priorities_choose_between_products_that_are_otherwise_alike(small_shop):
    small_shop.publish(sound="sound", price="price")
    texts = {
        "tuneful": "The sound is great. The price is awful.",
        "thrifty": "The sound is awful. The price is great.",
    }
    small_shop.add(
        *(
            {"review_id": f"{n}{p}", "product_id": p, "text": texts[p]}
            for n in range(9)
            for p in texts
        ),
        {"review_id": "a", "user_id": "listener", "text": "Poor sound."},
        {"review_id": "b", "user_id": "saver", "text": "Poor price."},
    )
    lists = Recommender(small_shop.database).recommend(["listener", "saver"], top=1)
    assert list(map(ids, lists)) == [["tuneful"], ["thrifty"]]


def test_refitting_waits_for_change_and_a_running_recommender_takes_it_up(players):
    recommender = Recommender(players.database)
    assert len(ids(offered(recommender, "new", 99))) == 17
    assert not refit(players.database, at_once=True)
    players.add(*({"review_id": f"h{n}", "product_id": "harp", "rating": 5} for n in range(9)))
    assert refit(players.database, at_once=True)
    assert "harp" in ids(offered(recommender, "new", 99))


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_shops_with_next_to_nothing(shop):
    recommender = Recommender(shop.database)
    assert ids(offered(recommender, "ann")) == []
    shop.add({"review_id": "1", "user_id": "ann", "text": "Fine."})
    refit(shop.database, at_once=True)
    assert ids(offered(recommender, "ann")) == []
    shop.add({"review_id": "2", "product_id": "p", "rating": 4})
    refit(shop.database, at_once=True)
    for method in METHODS:
        [only] = offered(recommender, "ann", method=method).products
        assert (only.product_id, only.because) == ("p", "4.0 stars from 1 review")
    shop.add({"review_id": "3", "product_id": "p", "rating": 1})
    assert offered(recommender, "ann").products[0].because == "others have reviewed it"
    with pytest.raises(UserError, match="blend, rcm, popular"):
        offered(recommender, "ann", method="magic")
