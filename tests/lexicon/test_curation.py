from copy import deepcopy

import msgspec
import pytest

from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.adoption import adopt_ids
from aspectstream.models.lexicon.curation import (
    AddTerm,
    Merge,
    OwnAspects,
    RemoveTerm,
    Rename,
    apply_edit,
)
from aspectstream.models.lexicon.diff import diff
from aspectstream.models.lexicon.lexicon import Aspect, Change, Lexicon
from aspectstream.models.lexicon.matcher import Matcher


def aspect_of(lexicon, term):
    placement = Matcher(lexicon).place_term(term)
    return placement and placement.aspect


def test_an_edit_makes_the_next_version_and_leaves_this_one_alone(clothes):
    before = deepcopy(clothes)
    edited = apply_edit(clothes, Rename("Fit", "sizing"))
    assert clothes == before
    assert (edited.version, edited.edits) == (2, [Rename("a1", "sizing")])
    assert aspect_of(edited, "length") == "sizing"


def test_overall_keeps_its_role_under_another_name(clothes):
    assert apply_edit(clothes, Rename("overall", "general")).aspects[3].whole_product


def test_merge_moves_everything_and_retires_the_id(clothes):
    merged = apply_edit(clothes, Merge("price", "a3"))
    assert aspect_of(merged, "cost") == aspect_of(merged, "expensive") == "fastenings"
    assert merged.changes == [Change("merge", ["a3", "a2"], ["a3"])]
    assert apply_edit(merged, OwnAspects({"smell": []})).aspects[-1].id == "a5"


def test_add_term_takes_it_from_its_old_aspect(clothes):
    edited = apply_edit(clothes, AddTerm("fit", "Zippers"))
    assert aspect_of(edited, "zipper") == "fit"
    assert edited.aspects[2].sub_aspects[0].terms == ["zip"]


def test_add_term_moves_an_opinion_word_too(clothes):
    edited = apply_edit(clothes, AddTerm("fastenings", "small"))
    assert Matcher(edited).place_opinion("too small").aspect == "fastenings"


def test_a_removed_term_does_not_return_by_its_head_word_until_it_is_added(clothes):
    removed = apply_edit(clothes, RemoveTerm("belly button"))
    assert aspect_of(removed, "belly buttons") is None
    assert aspect_of(apply_edit(removed, AddTerm("fit", "belly button")), "belly button") == "fit"


def test_own_aspects_extend_or_add(clothes):
    edited = apply_edit(clothes, OwnAspects({"Fit": ["waist"], "buttons": ["popper"]}))
    assert aspect_of(edited, "waist") == "fit"
    assert aspect_of(edited, "button") == aspect_of(edited, "popper") == "buttons"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (Rename("fitt", "x"), r"fit \(a1\), price \(a2\)"),
        (Rename("fit", "Price"), "merge"),
        (Rename("fit", " "), "blank"),
        (Merge("fit", "a1"), "itself"),
        (AddTerm("fit", "?"), "no letters"),
        (RemoveTerm("hanger"), "No aspect"),
        (RemoveTerm("zip", "fit"), "is in 'fastenings'"),
        (OwnAspects({}), "empty"),
    ],
)
def test_a_bad_edit_is_explained(clothes, edit, cause):
    with pytest.raises(UserError, match=cause):
        apply_edit(clothes, edit)


def test_diff_reports_a_merge(clothes):
    found = msgspec.to_builtins(diff(clothes, apply_edit(clothes, Merge("price", "fit"))))
    assert [aspect["name"] for aspect in found["removed"]] == ["price"]
    assert found["changed"] == [
        {
            "id": "a1",
            "name": "fit",
            "terms_added": ["price", "cost"],
            "opinions_added": ["expensive"],
        }
    ]
    assert found["changes"][0]["kind"] == "merge"
    assert not diff(clothes, clothes)


def test_an_adopted_lexicon_never_changes_an_ids_meaning(clothes):
    live = apply_edit(clothes, Merge("price", "overall"))
    aspects = [
        Aspect(name="closures", terms=["button", "zip"]),
        Aspect(name="smell"),
        Aspect(name="Fit"),
        Aspect(id="ethics", name="ethics"),
    ]
    other = apply_edit(Lexicon(category="clothes", aspects=aspects), AddTerm("Fit", "waist"))
    adopted = adopt_ids(other, live)
    assert [aspect.id for aspect in adopted.aspects] == ["a3", "a5", "a1", "ethics"]
    assert adopted.edits == [AddTerm("a1", "waist")]
    assert Change("retired", before=["a4"]) in adopted.changes


def test_a_true_successor_is_adopted_as_it_is(clothes):
    successor = apply_edit(clothes, Merge("price", "overall"))
    assert adopt_ids(successor, clothes) == successor
