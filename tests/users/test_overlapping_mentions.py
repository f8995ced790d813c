"""A correction changes the mention that it is aimed at, and no other that has the same words."""

import overlapping
import pytest
from ingesting import publish
from music_shop import CATEGORY
from overlapping import WHOLE, ZIP

AS_READ = {"zip": "negative", "delivery": "negative", "price": "negative"}
PRAISE, NOT_AN_OPINION, WITHDRAWN = (
    {"polarity": "positive"},
    {"is_opinion": False},
    {"polarity": None},
)


@pytest.fixture
def shop(small_shop):
    publish(small_shop.database, overlapping.lexicon(CATEGORY))
    overlapping.store(small_shop.database, CATEGORY)
    assert said(small_shop) == AS_READ
    return small_shop


def at(span, **fields):
    return {"review_id": "overlapping", "start": span[0], "end": span[1], **fields}


def said(shop):
    mentions = shop.get("overlapping").mentions
    assert len({each.aspect for each in mentions}) == len(mentions)
    return {each.aspect: each.polarity for each in mentions}


def changed(**polarities):
    return {aspect: side for aspect, side in (AS_READ | polarities).items() if side}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (at(ZIP, **PRAISE), changed(zip="positive")),
        (at((ZIP[0] - 4, ZIP[1]), **PRAISE), changed(zip="positive")),
        (at((ZIP[0] - 4, ZIP[1]), **NOT_AN_OPINION), changed(zip=None)),
        (at(ZIP, aspect="service"), changed(zip=None, service="negative")),
        (at(WHOLE, **PRAISE), changed(delivery="positive", price="positive")),
        (at(WHOLE, **NOT_AN_OPINION), changed(delivery=None, price=None)),
        (at(WHOLE, filed_under="price", **PRAISE), changed(price="positive")),
        (at(WHOLE, filed_under="price", **NOT_AN_OPINION), changed(price=None)),
        (at(WHOLE, filed_under="price", aspect="service"), changed(price=None, service="negative")),
    ],
)
def test_only_what_is_meant_changes_until_it_is_withdrawn(shop, record, expected):
    for _ in ("once", "and again"):
        assert shop.correct(record) == []
        assert said(shop) == expected and shop.get("overlapping").corrections == 1
    if "polarity" not in record:
        shop.learn()
        assert said(shop) == expected
    span = {name: value for name, value in record.items() if name not in ("aspect", "is_opinion")}
    assert shop.correct(span | WITHDRAWN) == []
    shop.learn()
    assert said(shop) == AS_READ


def test_a_moved_mention_is_then_named_by_its_new_aspect(shop):
    assert not shop.correct(
        at(WHOLE, filed_under="price", aspect="service"),
        at(WHOLE, filed_under="service", **PRAISE),
        at(WHOLE, filed_under="delivery", aspect="price"),
        at(WHOLE, filed_under="price", **NOT_AN_OPINION),
    )
    assert said(shop) == {"zip": "negative", "service": "positive"}
    assert not shop.correct(at(WHOLE, filed_under="price", is_opinion=True))
    assert said(shop) == changed(delivery=None, service="positive")


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (at(WHOLE, aspect="service"), "with `filed_under`"),
        (at(WHOLE, filed_under="zip", **PRAISE), "with `filed_under`"),
        (at(WHOLE, filed_under="price", aspect="delivery"), "under that aspect already"),
        (at((WHOLE[1] - 7, WHOLE[1]), **NOT_AN_OPINION), "no mention at"),
    ],
)
def test_what_is_unclear_or_would_make_a_duplicate_is_refused(shop, record, reason):
    before = shop.dump()
    [refusal] = shop.correct(record)
    assert reason in refusal.reason and shop.dump() == before


def test_a_dismissed_clause_that_goes_away_does_not_take_its_term_along(shop):
    shop.correct(at(WHOLE, **NOT_AN_OPINION))
    publish(shop.database, overlapping.lexicon(CATEGORY, facets=False))
    assert said(shop) == {"zip": "negative"}


def test_a_dismissed_term_that_goes_away_does_not_take_its_clause_along(shop):
    shop.correct(at(ZIP, **NOT_AN_OPINION))
    overlapping.store(shop.database, CATEGORY, WHOLE)
    assert said(shop) == changed(zip=None)


@pytest.mark.parametrize(("first", "then"), [(ZIP, WHOLE), (WHOLE, ZIP)])
def test_a_lone_mentions_correction_passes_to_what_the_next_tagger_marks(small_shop, first, then):
    overlapping.store(small_shop.database, CATEGORY, first)
    assert not small_shop.correct(at(first, **PRAISE))
    overlapping.store(small_shop.database, CATEGORY, then)
    [mention] = small_shop.get("overlapping").mentions
    assert (mention.start, mention.end, mention.polarity) == (*then, "positive")
