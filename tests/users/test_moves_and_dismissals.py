"""Corrections that say "wrong aspect" or "not an opinion", and the rules that they teach."""

import json

import pytest
from ingesting import by_tagger, deletion, finish_reassigning, publish, put
from msgspec.structs import replace

import aspectstream
from aspectstream.models.lexicon.edits import Merge, Rename
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.sentiment.overrides import (
    AspectRef,
    Dismissal,
    Move,
    Vote,
    Wording,
    candidate_rules,
)
from aspectstream.processors import curation
from aspectstream.processors.events import GivenSpan
from aspectstream.processors.queries.aspects import all_aspects

ASPECTS = {"sound": "bass", "cords": "cable", "price": "price"}
NOT_AN_OPINION = {"is_opinion": False}
FROM_BATTERY = Move(AspectRef("a1", "battery"), None)
TV = [
    "The cable was awful, so we cancelled.",
    "We cancelled because the cable was terrible.",
    "Our cable was horrible and is now cancelled.",
]
CORD = "The cable is flimsy and terrible."


def about(review_id, text, term, **said):
    start = text.index(term)
    return {"review_id": review_id, "start": start, "end": start + len(term), **said}


def review(review_id, text):
    """Its span is given, so that these tests do not depend on what the tagger would mark."""
    start = text.index("cable")
    spans = [GivenSpan(start, start + len("cable"))]
    return {"review_id": review_id, "user_id": review_id, "text": text, "spans": spans}


def filed(review, term="cable"):
    return [each.aspect for each in review.mentions if each.term == term]


def edit(shop, change):
    corpus = shop.corpus
    with shop.database.write() as db:
        curation.edit(db, corpus, change)
    finish_reassigning(shop.database)


@pytest.fixture
def cables(shop):
    shop.publish(**ASPECTS)
    texts = {f"tv{at}": text for at, text in enumerate(TV)} | {"cord": CORD}
    shop.add(*(review(at, text) for at, text in texts.items()))
    assert all(filed(shop.get(at)) == ["cords"] for at in texts)
    return shop


def on_tv(number, **said):
    return about(f"tv{number}", TV[number], "cable", **said)


@pytest.mark.parametrize(
    ("said", "expected", "undo"),
    [
        ({"aspect": "Price"}, ["price"], {"aspect": "cords"}),
        ({"aspect": None}, [None], {"polarity": None}),
        ({"aspect": "a1", "polarity": "positive"}, ["sound"], {"polarity": None}),
        (NOT_AN_OPINION, [], {"is_opinion": True}),
        (NOT_AN_OPINION, [], {"polarity": None}),
    ],
)
def test_it_applies_at_once_and_its_undo_restores_every_number(cables, said, expected, undo):
    before = cables.numbers()
    for _ in ("once", "and again"):
        assert cables.correct(on_tv(0, **said)) == []
        assert filed(cables.get("tv0")) == expected
        assert cables.get("tv0").corrections == len(said)
    assert {row.aspect: row.negative for row in cables.ask(all_aspects)}["cords"] == 3
    cables.learn()
    assert cables.correct(on_tv(0, **undo)) == []
    cables.learn()
    assert cables.numbers() == before


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (on_tv(0, aspect="delivery"), "no aspect 'delivery'. Choose from"),
        (on_tv(0, aspect=7), "$.aspect"),
        (on_tv(0, aspekt="price"), "says nothing"),
        (on_tv(0, aspect="price", **NOT_AN_OPINION), "Leave those out"),
        (about("tv0", TV[0], "The", aspect="price"), "no mention at 0 to 3"),
        (about("tv0", TV[0], "The", **NOT_AN_OPINION), "no mention at 0 to 3"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(cables, record, reason):
    before = cables.dump()
    [refusal] = cables.correct(record)
    assert reason in refusal.reason and cables.dump() == before


def test_a_move_follows_its_aspect_through_new_lexicons(cables):
    cables.correct(on_tv(0, aspect="price"))
    edit(cables, Rename("price", "cost"))
    assert filed(cables.get("tv0")) == ["cost"]
    edit(cables, Merge("cost", "sound"))
    assert filed(cables.get("tv0")) == ["sound"]
    cables.publish(cords="cable")
    assert filed(cables.get("tv0")) == [None]
    cables.publish(cords="plug", television="cable")
    assert filed(cables.get("tv0")) == ["television"]


@pytest.mark.parametrize("marked", ["The cable", "able was", "awful"])
@pytest.mark.parametrize(
    ("said", "expected"), [({"aspect": "price"}, ["price"]), (NOT_AN_OPINION, [])]
)
def test_it_survives_a_tagger_that_marks_other_words(cables, marked, said, expected):
    def other_tagger(reviews):
        [found] = by_tagger(reviews)
        start, first = TV[0].index(marked), found.text.findings[0]
        shifted = replace(first, start=start, end=start + len(marked), term=marked)
        opinion = marked if marked == "awful" else None
        found.text.findings = [replace(shifted, implicit=bool(opinion), opinion=opinion)]
        return [found]

    cables.correct(on_tv(0, **said))
    aspects = [Aspect(name="cords", terms=["cable"], opinions=["awful"]), Aspect(name="price")]
    publish(cables.database, Lexicon(category="music", aspects=aspects))
    put(cables.database, [cables.get("tv0")], other_tagger)
    found = cables.get("tv0").mentions
    # The shop lists "cable", so that is a mention even where the tagger marks no part of it.
    terms = ["cable", marked] if marked == "awful" else [marked]
    assert [(m.term, m.aspect) for m in found] == [(term, at) for term in terms for at in expected]


@pytest.mark.parametrize(("said", "expected"), [({"aspect": None}, [None]), (NOT_AN_OPINION, [])])
def test_two_corrections_teach_like_mentions_and_one_does_not(cables, said, expected):
    new = review("new", "The cable was bad, so I cancelled it.")
    cables.correct(on_tv(0, **said))
    cables.learn()
    assert filed(cables.get("tv2")) == filed(*cables.tag(new)) == ["cords"]

    cables.correct(on_tv(1, **said))
    assert filed(cables.get("tv2")) == ["cords"]
    version = cables.sentiment().version
    cables.learn()
    assert filed(cables.get("tv2")) == filed(*cables.tag(new)) == expected
    assert filed(cables.get("cord")) == ["cords"]
    assert cables.get("tv2").sentiment == f"music/en@{version + 1}"

    cables.publish(**ASPECTS, case="case")
    assert filed(cables.get("tv2")) == expected
    put(cables.database, [deletion("tv1")])
    cables.learn()
    assert filed(cables.get("tv2")) == ["cords"]


@pytest.mark.parametrize(
    ("said", "back"),
    [({"aspect": None}, {"aspect": "cords"}), (NOT_AN_OPINION, {"is_opinion": True})],
)
def test_correcting_what_a_rule_did_holds_at_once_and_votes_against_it(cables, said, back):
    cables.correct(on_tv(0, **said), on_tv(1, **said))
    cables.learn()
    assert cables.correct(on_tv(2, **back)) == []
    assert filed(cables.get("tv2")) == ["cords"]
    cables.learn()
    assert {rule.cue.kind for rule in cables.sentiment().rules} == {"sentence"}


def test_a_rule_that_would_change_too_many_reviews_is_not_published(cables):
    many = [review(f"m{n}", f"The cable was bad. {n}") for n in range(40)]
    texts = ["Their cable was bad this year.", "Sadly the cable was bad again."]
    cables.add(*many, *(review(text, text) for text in texts))
    cables.correct(*(about(text, text, "cable", **NOT_AN_OPINION) for text in texts))
    cables.learn()
    assert [row.negative for row in cables.ask(all_aspects)] == [44]


def test_erasure_leaves_no_word_in_a_rule(cables):
    cables.correct(on_tv(0, **NOT_AN_OPINION), on_tv(1, **NOT_AN_OPINION))
    cables.learn()
    assert cables.holding("cancelled")
    for number in range(3):
        cables.erase(f"tv{number}")
    assert not cables.holding("cancelled")


def test_a_whole_term_moves_only_on_varied_evidence_and_never_from_its_own_aspect():
    def kinds(*texts, names=(), ruling=FROM_BATTERY):
        said = (Wording.of(text, (0, 4), None, (0, len(text))) for text in texts)
        votes = (Vote(text, each, ruling) for text, each in zip(texts, said, strict=True))
        return {rule.cue.kind for rule in candidate_rules(votes, names)}

    varied = "time flies", "time wasted", "time to upgrade"
    assert kinds(*varied) == {"term"}
    assert not kinds(*varied[:2]) and not kinds(*varied[:1] * 3)
    assert not kinds(*varied, names={"time"}) and not kinds(*varied, ruling=Dismissal())
    assert kinds("time wasted", "time is wasted", "time all wasted") == {"term and word"}


def test_the_command_and_the_function_take_them(cables, command):
    settings = cables.settings
    state = [
        "--state",
        settings.state,
        *(["--database", settings.database] * bool(settings.database)),
    ]
    lines = "".join(json.dumps(on_tv(at, aspect="price")) + "\n" for at in (0, 1))
    assert "rules that move or dismiss" in command("feedback", "-", *state, stdin=lines).stderr
    assert filed(cables.get("tv2")) == ["price"]

    given = [about("cord", CORD, "cable", **NOT_AN_OPINION), on_tv(0)]
    [refusal] = aspectstream.feedback(given, settings.state, database=settings.database)
    assert refusal.startswith("Correction 2: ") and filed(cables.get("cord")) == []
