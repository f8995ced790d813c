from math import log

import msgspec
import pytest
from music_shop import SHELF

from aspectstream.processors.events import Rejected
from aspectstream.processors.people.erasure import Erased, erase
from aspectstream.processors.people.fitting import refit
from aspectstream.processors.people.markers import names_erased_user
from aspectstream.processors.queries.profiles import all_profiles, priorities, profile
from aspectstream.processors.queries.shelves import shelves
from aspectstream.processors.sentiment.learning import learn
from aspectstream.processors.store.interface import Change, Collection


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
    expected = {"a1": sound / (sound + price), "a2": price / (sound + price)}
    assert priorities(shop.store, "ann", SHELF) == pytest.approx(expected)
    ann = profile(shop.store, "ann")
    assert [(each.aspect, each.mentions) for each in ann.priorities] == [("price", 1), ("sound", 2)]
    assert ann.regions == {"north": 0.5, "south": 0.5}
    assert ann.refined_ratings["a"] > 5.5
    assert 2 < ann.refined_ratings["b"] < 2.5


def test_profiles_follow_edits_deletions_and_the_lexicon(shop):
    shop.add(review("a", "cat", "The price is fair."), {"review_id": "c", "deleted": True})
    shop.publish(tone="sound", cost="price")
    shop.retag("a", "b")
    found = {each.user_id: [p.aspect for p in each.priorities] for each in all_profiles(shop.store)}
    assert found == {"ann": ["tone"], "cat": ["cost"]}
    assert profile(shop.store, "bob") is None


def test_nothing_of_an_erased_user_is_left_or_comes_back(shop):
    untaught = shop.slang_polarities()
    shop.teach_slang(user_id="zelda", product_id="a")
    theirs = shop.add(review("z", "zelda", "My xylophone sounds great."))
    learn(shop.store)
    refit(shop.store)
    letters = {
        name: msgspec.json.encode(
            Rejected(source="reviews", position=0, reason="cut short", original=original)
        )
        for name, original in [("1", b'{"user_id": "zelda", "te'), ("2", b'{"user_id": "zeldas"')]
    }
    shop.store.commit(Change(documents={Collection.REJECTED: letters}))
    assert b"xylophone" in shop.dump()[Collection.LEARNERS, "words\x1fmusic\x1fen"]

    assert erase(shop.store, shop.record, "zelda") == Erased(reviews=21, dead_letters=1)
    shop.record(theirs)
    shop.add(review("z", "zelda", "My xylophone, again."), review("y", "zelda", "A xylophone."))
    shop.add(review("z", None, "My xylophone, with no name."))

    left = shop.dump()
    for trace in ("zelda", "xylophone", "filthy"):
        assert trace not in repr(left)
    assert (Collection.REJECTED, "2") in left
    assert (Collection.RECOMMENDERS, "rcm") not in left
    assert shelves(shop.store) == {SHELF: 4}
    assert sorted(each.user_id for each in all_profiles(shop.store)) == ["ann", "bob"]
    assert shop.slang_polarities() == untaught
    assert names_erased_user(shop.store, b"r9,zelda,broken")
    assert not names_erased_user(shop.store, b"r9,ann,I met zelda")
    assert erase(shop.store, shop.record, "zelda") == Erased()


def test_erasing_one_user_keeps_what_others_taught(shop):
    shop.teach_slang(user_id="bob")
    learn(shop.store)
    taught = shop.slang_polarities()
    erase(shop.store, shop.record, "ann")
    assert shop.slang_polarities() == taught
    assert taught.count("positive") >= 8
