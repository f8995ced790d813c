from datetime import UTC, datetime
from itertools import permutations

import pytest
from music_shop import Shop

from aspectstream.processors.applying import rank
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.processors.sentiment.feedback import correct
from aspectstream.processors.store.interface import Change, Collection

REVIEW = {"review_id": "r", "product_id": "p", "text": "The bass is awful. It came on Tuesday."}
BASS_IS_GOOD = {"review_id": "r", "field": "text", "start": 4, "end": 8, "polarity": "positive"}


def said(review):
    return [(mention.term, mention.polarity) for mention in review.mentions]


def test_a_correction_fixes_its_review_and_the_totals_at_once(shop):
    shop.publish(sound="bass")
    [before] = shop.add(REVIEW)
    assert (said(before), before.polarity) == ([("bass", "negative")], "negative")
    assert shop.correct(BASS_IS_GOOD) == []
    after = shop.get("r")
    assert (said(after), after.polarity) == ([("bass", "positive")], "positive")
    assert after.refined_rating > before.refined_rating
    assert rank(after) > rank(before)
    assert [(row.positive, row.negative) for row in all_aspects(shop.store)] == [(1, 0)]


def test_it_survives_a_retag_a_slow_retag_and_the_same_text_sent_again(shop):
    shop.add(REVIEW)
    shop.publish(sound="bass")
    slow = shop.tagging.process([shop.get("r")])
    shop.correct(BASS_IS_GOOD)
    shop.record(slow)
    assert (shop.get("r").mentions[0].aspect, said(shop.get("r"))) == (
        "sound",
        [("bass", "positive")],
    )
    shop.add(REVIEW | {"helpful_votes": 3})
    assert (shop.get("r").helpful_votes, said(shop.get("r"))) == (3, [("bass", "positive")])


def test_it_survives_a_rebuild_from_the_documents_and_the_uncorrected_review(shop, open_store):
    tagged = shop.add(REVIEW)
    shop.correct(BASS_IS_GOOD)
    rebuilt = Shop(open_store(), shop.taggers)
    kept = {Collection.CORRECTIONS: dict(shop.store.documents(Collection.CORRECTIONS))}
    rebuilt.store.commit(Change(documents=kept))
    rebuilt.record(tagged)
    assert rebuilt.get("r") == shop.get("r")


def test_it_is_not_applied_to_an_edited_text(small_shop):
    small_shop.add(REVIEW)
    small_shop.correct(BASS_IS_GOOD)
    small_shop.add(REVIEW | {"text": "The case is awful."})
    assert said(small_shop.get("r")) == [("case", "negative")]
    assert small_shop.get("r").corrections == 0


def test_the_latest_word_on_a_span_stands_and_a_repeat_changes_nothing(small_shop):
    small_shop.add(REVIEW)
    small_shop.correct(BASS_IS_GOOD)
    both = BASS_IS_GOOD, BASS_IS_GOOD | {"polarity": "neutral"}
    small_shop.correct(*both)
    assert said(small_shop.get("r")) == [("bass", "neutral")]
    before = small_shop.dump()
    assert small_shop.correct(*both) == []
    assert small_shop.dump() == before


@pytest.mark.parametrize("words", ["bas", "The bass is awful.", "awful"])
def test_a_span_over_a_term_or_its_opinion_means_that_mention(small_shop, words):
    small_shop.add(REVIEW)
    start = REVIEW["text"].index(words)
    small_shop.correct(BASS_IS_GOOD | {"start": start, "end": start + len(words)})
    assert said(small_shop.get("r")) == [("bass", "positive")]


def test_any_other_span_becomes_a_mention_with_its_aspect(small_shop):
    small_shop.publish(delivery="tuesday")
    small_shop.add(REVIEW)
    small_shop.correct(BASS_IS_GOOD | {"start": 30, "end": 37})
    small_shop.publish(delivery="tuesday", sound="bass")
    small_shop.retag("r")
    review = small_shop.get("r")
    assert said(review) == [("bass", "negative"), ("Tuesday", "positive")]
    assert [mention.aspect for mention in review.mentions] == ["sound", "delivery"]
    assert review.sentence_of(review.mentions[1]) == "It came on Tuesday."


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"review_id": "other"}, "no review 'other'"),
        ({"end": 400}, "38 characters"),
        ({"end": 4}, "spans no words"),
        ({"start": 3, "end": 4}, "spans no words"),
        ({"start": -1}, "start"),
        ({"field": "title"}, "0 characters"),
        ({"polarity": "good"}, "'good'"),
    ],
)
def test_a_bad_correction_is_refused_with_its_cause_and_the_rest_apply(small_shop, fault, cause):
    small_shop.add(REVIEW)
    [(position, reason)] = small_shop.correct(BASS_IS_GOOD, BASS_IS_GOOD | fault)
    assert position == 1
    assert cause in reason
    assert said(small_shop.get("r")) == [("bass", "positive")]


def test_records_that_are_not_objects_are_refused(small_shop):
    records = [
        b"",
        b"[1]",
        b"\xff",
        b'{"review_id": "\\ud800", "start": 0, "end": 1, "polarity": "neutral"}',
    ]
    refusals = correct(small_shop.store, small_shop.record, small_shop.taggers, records)
    assert [refusal.position for refusal in refusals] == [0, 1, 2, 3]


def test_a_deletion_removes_a_version_dated_in_the_future_in_any_order(open_store, taggers):
    future = {"updated_at": datetime(2999, 1, 1, tzinfo=UTC)}
    events = Shop(open_store(), taggers).tag(REVIEW, REVIEW | future, REVIEW | {"deleted": True})
    ends = []
    for order in permutations(events):
        shop = Shop(open_store(), taggers)
        for event in order:
            shop.record([event])
        assert shop.get("r") is None
        ends.append(shop.store.get(Collection.REVIEWS, ["r"]))
    assert all(end == ends[0] for end in ends)
