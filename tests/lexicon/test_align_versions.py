import pytest

from aspectstream.models.discovery.align_versions import align_versions
from aspectstream.models.discovery.growth import Growth
from aspectstream.models.lexicon.curation import AddTerm, Merge, RemoveTerm, Rename, apply_edit
from aspectstream.models.lexicon.lexicon import Aspect, Baseline, Change, Lexicon
from aspectstream.models.lexicon.matcher import Matcher

COUNTS = {"fit": 400, "size": 200, "price": 200, "cost": 50, "zip": 100, "button": 50}
USUAL = {"fit": "fit size", "price": "price cost", "zip": "zip button"}
TENFOLD = {term: 10 * count for term, count in COUNTS.items()}


def learnt(groups, counts=COUNTS):
    aspects = [Aspect(name=name, terms=terms.split()) for name, terms in groups.items()]
    baseline = Growth(Baseline(), counts).fresh_baseline()
    return Lexicon(category="c", method="default", aspects=aspects, baseline=baseline)


def retrain(previous, groups, counts=COUNTS, max_aspects=25):
    growth = Growth(previous.baseline, counts)
    return align_versions(previous, learnt(groups, counts), growth, max_aspects)


def homes(lexicon):
    return {aspect.id: (aspect.name, " ".join(aspect.terms)) for aspect in lexicon.aspects}


def test_ids_and_names_follow_the_terms():
    after = retrain(learnt(USUAL), {"b": "button zip", "c": "cost price", "s": "size fit"}, TENFOLD)
    assert homes(after) == homes(learnt(USUAL))
    assert (after.version, after.changes) == (2, [])


def test_nothing_moves_without_new_evidence():
    after = retrain(learnt(USUAL), {"fit": "fit zip button", "size": "size", "price": "price cost"})
    assert homes(after) == homes(learnt(USUAL))


def test_far_more_evidence_may_split_and_merge():
    groups = {"fit": "fit zip button", "size": "size", "price": "price cost"}
    after = retrain(learnt(USUAL), groups, TENFOLD)
    assert homes(after)["a4"] == ("size", "size")
    assert after.changes == [
        Change("split", ["a1"], ["a1", "a4"]),
        Change("merge", ["a1", "a3"], ["a1"]),
    ]


def test_a_retired_id_is_never_used_again():
    counts = {"fit": 5000, "price": 5000}
    second = retrain(learnt(USUAL), {"fit": "fit", "price": "price"}, counts)
    assert second.changes == [Change("retired", before=["a3"])]
    third = retrain(second, {"fit": "fit", "price": "price", "hem": "hem"}, counts | {"hem": 900})
    assert third.changes == [Change("new", after=["a4"])]


def test_a_new_theme_displaces_the_smallest_aspect_of_a_full_lexicon():
    after = retrain(learnt(USUAL), USUAL | {"smell": "smell"}, COUNTS | {"smell": 60}, 3)
    assert {aspect.name for aspect in after.aspects} == {"fit", "price", "smell"}


def test_slow_growth_adds_up():
    lexicon = learnt(USUAL)
    for count in (70, 100, 140):
        lexicon = retrain(lexicon, USUAL, COUNTS | {"button": count})
    groups = USUAL | {"zip": "zip", "button": "button"}
    assert homes(retrain(lexicon, groups, COUNTS | {"button": 200}))["a4"] == ("button", "button")


@pytest.mark.parametrize("growth", [1, 10])
def test_edits_survive_every_retraining(growth):
    lexicon, counts = learnt(USUAL), COUNTS
    edits = Rename("fit", "cut"), Merge("zip", "price"), AddTerm("cut", "cost"), RemoveTerm("size")
    for edit in edits:
        lexicon = apply_edit(lexicon, edit)
    for _ in range(3):
        counts = {term: growth * count for term, count in counts.items()}
        lexicon = retrain(lexicon, USUAL, counts)
        assert homes(lexicon) == {"a1": ("cut", "fit cost"), "a2": ("price", "price zip button")}
        assert Matcher(lexicon).place_term("size") is None


def test_a_hand_written_lexicon_is_kept_through_every_retraining():
    aspects = [Aspect(name="Sizing", terms=["Sizes", "zips"]), Aspect(name="ethics")]
    lexicon = retrain(Lexicon(category="c", aspects=aspects), USUAL)
    lexicon = retrain(lexicon, USUAL, TENFOLD)
    assert homes(lexicon)["a1"] == ("Sizing", "fit size zip button")
    assert homes(lexicon)["a2"][0] == "ethics"
