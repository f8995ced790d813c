from pathlib import Path

import pytest

from aspectstream.models.lexicon.curation import (
    AddTerm,
    Merge,
    OwnAspects,
    RemoveTerm,
    Rename,
    apply_edit,
)
from aspectstream.models.lexicon.lexicon import Aspect, Baseline, Lexicon, SubAspect
from aspectstream.models.lexicon.matcher import Matcher
from aspectstream.models.lexicon.phrases import learnt_phrases, phrases_in, without_phrases

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "lexicon.json"


@pytest.fixture
def lexicon():
    """Each word that starts with "qq" is learnt, and stands in another part of the lexicon."""
    hinge = Aspect(
        name="Qqnames",
        terms=["qqname", "qqterm", "qqgone", "hinge", "pin"],
        sub_aspects=[SubAspect("qqsub", ["qqterm", "pin", "hinge"]), SubAspect("qqx", ["qqgone"])],
        opinions=["qqopinion"],
        cues=["qqcue"],
        orientations={"qqadjective": "negative"},
    )
    others = [
        Aspect(name="qqalone", terms=["qqalone"]),
        Aspect(name="qqrenamed", terms=["lid"]),
        Aspect(name="overall", terms=["qqbrand", "kettle"]),
    ]
    lexicon = Lexicon(
        category="kettles",
        method="default",
        aspects=[hinge, *others],
        baseline=Baseline(9, {"qqcounted": 3, "lid": 6}),
        notes=["Learnt qqterm.", "Thin."],
    )
    for edit in (
        Rename("qqrenamed", "Top lid"),
        Merge("overall", "a3"),
        RemoveTerm("qqgone"),
        AddTerm("a3", "pin"),
        OwnAspects({"Cord": ["plug"]}),
    ):
        lexicon = apply_edit(lexicon, edit)
    return lexicon


def test_learnt_phrases_leave_out_what_the_shop_gave(lexicon):
    marked = "x name term gone sub opinion cue adjective alone renamed brand counted"
    assert learnt_phrases(lexicon) == {"hinge", "kettle", *(f"qq{w}" for w in marked.split())}
    assert not learnt_phrases(Lexicon(category="c", aspects=[Aspect(name="a", terms=["b"])]))


def test_no_trace_of_a_phrase_is_left(lexicon):
    before = lexicon.to_json()
    gone = {phrase for phrase in learnt_phrases(lexicon) if phrase.startswith("qq")}
    left = Lexicon.from_json(without_phrases(lexicon, gone).to_json())
    assert b"qq" not in left.to_json().lower()
    assert (lexicon.to_json(), left.version, left.notes) == (before, lexicon.version, ["Thin."])
    assert [aspect.name for aspect in left.aspects] == ["hinge", "Top lid", "Cord"]
    assert left.aspects[0].sub_aspects == [SubAspect("hinge", ["hinge"])]
    assert Matcher(left).listing_of("kettle").whole_product


def test_a_next_term_that_names_another_aspect_is_passed_over():
    aspects = [Aspect(name="qq", terms=["qq", "lid", "overall"]), Aspect(name="Lid")]
    left = without_phrases(Lexicon(category="c", aspects=aspects), {"qq"})
    first, _ = Lexicon.from_json(left.to_json()).aspects
    assert (first.name, first.whole_product) == ("overall", False)


def test_any_one_phrase_can_be_taken_from_a_learnt_lexicon():
    learnt = Lexicon.from_json(RELEASED.read_bytes())
    assert without_phrases(learnt, set()) == learnt
    for phrase in sorted(learnt_phrases(learnt))[::5]:
        left = Lexicon.from_json(without_phrases(learnt, {phrase}).to_json())
        assert not phrases_in(learnt_phrases(left), {phrase})


@pytest.mark.parametrize(
    ("text", "phrase", "occurs"),
    [
        ("The EAR-PADS peel", "ear pad", True),
        ("Caf&eacute; Joe’s", "cafe joe", True),
        ("earpads", "ear", False),
        ("ear and pad", "ear pad", False),
        ("这个物流很快", "物流", True),
        ("蓝牙AirPods很好", "airpod", True),
        ("빠른배송이 좋아요", "배송", True),
        ("物品流行", "物流", False),
        ("anything", "", False),
    ],
)
def test_phrases_are_found_in_normal_form(text, phrase, occurs):
    assert phrases_in(iter(["", text]), {phrase}) == ({phrase} if occurs else set())
