from datetime import UTC, datetime
from itertools import permutations

import pytest
from ingesting import no_network

from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.processors import curation
from aspectstream.processors.ingest.admit import Revision
from aspectstream.processors.ingest.reassign import reassign
from aspectstream.processors.queries.aspects import all_aspects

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
    assert after.corrections == 1
    assert [(row.positive, row.negative) for row in shop.ask(all_aspects)] == [(1, 0)]


def test_it_survives_a_slow_reassignment_and_the_same_text_sent_again(shop):
    def corrected_meanwhile(make_reassigner, steps):
        for stale in map(make_reassigner().compute_changes, steps):
            shop.correct(BASS_IS_GOOD)
            yield stale

    shop.add(REVIEW)
    with shop.database.write() as db:
        curation.load(db, Lexicon(category="music", aspects=[Aspect(name="bass")]))
    list(reassign(shop.database, shop.corpus.key, no_network, corrected_meanwhile))
    assert [(each.aspect, each.polarity) for each in shop.get("r").mentions] == [
        ("bass", "positive")
    ]
    assert [(row.positive, row.negative) for row in shop.ask(all_aspects)] == [(1, 0)]
    shop.add(REVIEW | {"helpful_votes": 3})
    assert (shop.get("r").helpful_votes, said(shop.get("r"))) == (3, [("bass", "positive")])


@pytest.mark.parametrize("back", ["negative", None])
def test_correcting_back_or_withdrawing_restores_every_number(shop, back):
    shop.publish(sound="bass", price="price")
    # The review's own polarity and refined rating rest on its tone, as well as on its mentions.
    shop.add(REVIEW | {"rating": 4, "text": "The bass is awful. Still, I love it. Fair price."})
    shop.add({"review_id": "other", "product_id": "p", "text": "The bass is rather awful."})
    before = shop.numbers()
    for learning_between in (False, True):
        shop.correct(BASS_IS_GOOD)
        if learning_between:
            shop.learn()
        assert shop.numbers() != before
        for _ in ("once", "and again"):
            assert shop.correct(BASS_IS_GOOD | {"polarity": back}) == []
            assert said(shop.get("r"))[0] == ("bass", "negative")
            shop.learn()
            assert shop.numbers() == before
        assert shop.sentiment().weights == {}


@pytest.mark.parametrize("withdrawing", [False, True])
def test_a_word_that_was_taught_is_unlearnt_when_its_corrections_are_undone(
    small_shop, withdrawing
):
    shop = small_shop
    shop.publish(sound="bass tone distortion")
    made = shop.teach_slang()
    shop.correct(*(each | {"polarity": None} for each in made))
    before, untaught = shop.numbers(), shop.slang_polarities()
    spans = [
        {"review_id": at, "start": each.start, "end": each.end, "polarity": each.polarity}
        for at, review in before[0].items()
        for each in review.mentions
        if each.polarity == "negative"
    ]
    shop.correct(*(each | {"polarity": "positive"} for each in spans))
    shop.learn()
    assert shop.slang_polarities() != untaught
    shop.correct(*(each | {"polarity": None} if withdrawing else each for each in spans))
    shop.learn()
    assert (shop.numbers(), shop.slang_polarities()) == (before, untaught)


def test_a_mention_that_is_corrected_back_stays_so_though_others_teach_the_opposite(small_shop):
    first, *_ = small_shop.teach_slang()
    small_shop.learn()
    small_shop.correct(first | {"polarity": "negative"})
    small_shop.learn()
    assert small_shop.slang_polarities().count("positive") >= 8
    assert said(small_shop.get("t0")) == [("bass", "negative")]
    small_shop.correct(first | {"polarity": None})
    assert said(small_shop.get("t0")) == [("bass", "positive")]


def test_a_span_over_mentions_that_disagree_sets_them_all(small_shop):
    text = "The bass is awful and the case is great."
    small_shop.add(REVIEW | {"text": text})
    for polarity in ("positive", "negative"):
        small_shop.correct(BASS_IS_GOOD | {"start": 0, "end": len(text), "polarity": polarity})
        assert said(small_shop.get("r")) == [("bass", polarity), ("case", polarity)]


@pytest.mark.parametrize("term", [{}, {"term": "bass"}])
@pytest.mark.parametrize("edited", ["The case is awful.", "Sadly the strap is awful."])
def test_one_made_before_an_edit_is_refused_and_one_on_the_new_words_is_taken(shop, edited, term):
    shop.add(REVIEW)
    shop.add(REVIEW | {"text": edited})
    before = shop.dump()
    [refusal] = shop.correct(BASS_IS_GOOD | term)
    assert "has been edited" in refusal.reason
    assert shop.dump() == before
    [now] = (each for each in shop.get("r").mentions if not each.implicit)
    assert not shop.correct(BASS_IS_GOOD | {"start": now.start, "end": now.end, "term": now.term})
    assert (now.term, "positive") in said(shop.get("r"))


def test_a_mention_that_an_edit_added_or_left_in_place_needs_no_term(small_shop):
    small_shop.add(REVIEW)
    small_shop.add(REVIEW | {"text": "The bass is awful. The case is awful."})
    assert small_shop.correct(BASS_IS_GOOD, BASS_IS_GOOD | {"start": 23, "end": 27}) == []
    assert said(small_shop.get("r")) == [("bass", "positive"), ("case", "positive")]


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
    assert small_shop.correct(both[1]) == []
    assert small_shop.dump() == before
    small_shop.learn()
    numbers, weights = small_shop.numbers()[1], small_shop.sentiment().weights
    small_shop.correct(*both)
    small_shop.learn()
    assert said(small_shop.get("r")) == [("bass", "neutral")]
    assert (small_shop.numbers()[1], small_shop.sentiment().weights) == (numbers, weights)


@pytest.mark.parametrize("words", ["bas", "The bass is awful.", "awful"])
def test_a_span_over_a_term_or_its_opinion_means_that_mention(small_shop, words):
    small_shop.add(REVIEW)
    start = REVIEW["text"].index(words)
    small_shop.correct(BASS_IS_GOOD | {"start": start, "end": start + len(words)})
    assert said(small_shop.get("r")) == [("bass", "positive")]


def test_any_other_span_becomes_a_mention_with_its_aspect(small_shop):
    small_shop.publish("learnt", delivery="tuesday")
    small_shop.add(REVIEW)
    small_shop.correct(BASS_IS_GOOD | {"start": 30, "end": 37})
    small_shop.publish("learnt", delivery="tuesday", sound="bass")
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
    refusals = small_shop.correct(*records)
    assert [refusal.position for refusal in refusals] == [0, 1, 2, 3]


def test_a_deletion_removes_a_version_dated_in_the_future_in_any_order(shop):
    versions = [{}, {"updated_at": datetime(2099, 1, 1, tzinfo=UTC)}, {"deleted": True}]
    for number, order in enumerate(permutations(enumerate(versions))):
        for offset, version in order:
            shop.add(REVIEW | version | {"review_id": str(number)}, revision=Revision(1, offset))
    assert shop.numbers() == ({}, [])
