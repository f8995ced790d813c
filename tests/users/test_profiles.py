from math import log

import pytest

from aspectstream.models.errors import NotFoundError
from aspectstream.processors.queries.profiles import all_profiles, profile


def review(review_id, user_id, text, **more):
    return {
        "review_id": review_id,
        "user_id": user_id,
        "product_id": review_id,
        "text": text,
        **more,
    }


@pytest.fixture
def shop(shop):
    shop.publish(sound="sound", price="price")
    shop.add(
        review("a", "ann", "Great sound. The price is fair.", rating=5, region="north"),
        review("b", "ann", "The sound is awful.", rating=2, region="south"),
        review("c", "bob", "Lovely sound."),
        review("d", None, "Good sound."),
    )
    return shop


def test_priorities_are_tf_idf_so_a_rare_concern_outweighs_a_common_one(shop):
    sound, price = 2 * log(5 / 4), log(5 / 1)
    ann = shop.ask(profile, "ann")
    expected = [price / (sound + price), sound / (sound + price)]
    assert [each.weight for each in ann.priorities] == pytest.approx(expected, abs=1e-4)
    assert [(each.aspect, each.mentions) for each in ann.priorities] == [("price", 1), ("sound", 2)]
    assert ann.regions == {"north": 0.5, "south": 0.5}
    assert ann.refined_ratings["a"] > 5.5
    assert 2 < ann.refined_ratings["b"] < 2.5


def test_profiles_follow_edits_deletions_and_the_lexicon(shop):
    shop.add(review("a", "cat", "The price is fair."), {"review_id": "c", "deleted": True})
    shop.publish(tone="sound", cost="price")
    found = {each.user_id: [p.aspect for p in each.priorities] for each in shop.ask(all_profiles)}
    assert found == {"ann": ["tone"], "cat": ["cost"]}
    with pytest.raises(NotFoundError, match="bob"):
        shop.ask(profile, "bob")


def test_a_profile_covers_the_reviews_that_the_filter_keeps(shop):
    ann = shop.ask(profile, "ann", stars="1-2")
    assert (ann.reviews, ann.regions) == (1, {"south": 1})
    assert [(each.aspect, each.weight) for each in ann.priorities] == [("sound", 1)]


def test_a_syndicated_review_counts_once_but_rates_each_of_its_products(shop):
    text = "The price is fair, and I would happily buy it again for my sister."
    copies = [review(at, "dan", text, rating=4, region="north") for at in ("x", "y", "z")]
    shop.add(*copies, review("w", "dan", "Great sound.", rating=5, region="south"))
    dan = shop.ask(profile, "dan")
    assert (dan.reviews, dan.regions) == (2, {"north": 0.5, "south": 0.5})
    assert {each.aspect: each.mentions for each in dan.priorities} == {"price": 1, "sound": 1}
    assert list(dan.refined_ratings) == ["w", "x", "y", "z"]
    assert shop.ask(profile, "dan", product=["y", "z"]).reviews == 1
