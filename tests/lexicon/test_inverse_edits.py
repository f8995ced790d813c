"""Edits change only what they name, and their inverses change it back, for real findings."""

import json
import random
from copy import deepcopy
from functools import reduce
from itertools import permutations, starmap
from pathlib import Path

import pytest

from aspectstream.models.discovery.align_versions import align_versions
from aspectstream.models.discovery.growth import Growth
from aspectstream.models.lexicon.adoption import adopt_ids
from aspectstream.models.lexicon.curation import AddTerm, Merge, RemoveTerm, Rename, apply_edit
from aspectstream.models.lexicon.diff import places_alike
from aspectstream.models.lexicon.forms import normal_form
from aspectstream.models.lexicon.lexicon import KINDS, Aspect, Lexicon
from aspectstream.models.lexicon.matcher import Matcher
from aspectstream.models.tagger.tagger import Tagger

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "lexicon.json"


@pytest.fixture(scope="module")
def findings(demo_reviews):
    reviews = map(json.loads, demo_reviews.read_text("utf-8").splitlines())
    texts = [review["text"] for review in reviews if review["category"] == "headphones"]
    readings = zip(texts, Tagger.load().read(texts), strict=True)
    return [(finding, text) for text, reading in readings for finding in reading.findings]


@pytest.fixture(scope="module")
def placed(findings):
    def placed(lexicon):
        placements = starmap(Matcher(lexicon).place, findings)
        return [(each.aspect_id, each.sub_aspect) if each else (None, None) for each in placements]

    return placed


@pytest.fixture(scope="module")
def words(findings):
    """Terms and opinion words as often as they were found, so that the common ones are drawn."""
    found = (word for finding, _ in findings for word in (finding.term, finding.opinion) if word)
    return list(filter(None, map(normal_form, found)))


@pytest.fixture
def learnt():
    return Lexicon.from_json(RELEASED.read_bytes())


@pytest.fixture(params=range(4))
def lexicon(request, learnt, words):
    """The learnt one, and others given cues, phrases that two aspects list, and earlier edits."""
    if seed := request.param:
        draw = random.Random(seed)
        for _ in range(80):
            aspect = draw.choice(learnt.aspects)
            aspect.phrases(draw.choice(KINDS)).append(draw.choice(words))
        learnt.excluded.append(draw.choice(learnt.aspects).name)
        for _ in range(2):
            learnt = edited(learnt, AddTerm(draw.choice(learnt.aspects).id, draw.choice(words)))
        merges = {2: [Merge("overall", "sound")], 3: [Merge("price", "overall")]}
        learnt = edited(learnt, *merges.get(seed, []))
    return learnt


def edited(lexicon, *edits):
    """Saved and read again after each edit, as in the product."""
    return reduce(lambda old, e: Lexicon.from_json(apply_edit(old, e).to_json()), edits, lexicon)


def retrained(lexicon, fresh, factor=1):
    counts = {term: factor * count for term, count in fresh.baseline.terms.items()}
    counts["rare terms"] = factor * fresh.baseline.mentions - sum(counts.values())
    return edited(align_versions(lexicon, deepcopy(fresh), Growth(lexicon.baseline, counts), 25))


def aspects(placements, merge=None):
    return [merge.into if merge and own == merge.aspect else own for own, _ in placements]


def test_a_rename_moves_nothing(lexicon, placed, words):
    before, draw = placed(lexicon), random.Random(0)
    for aspect in lexicon.aspects:
        taken = {each.name for each in lexicon.aspects}
        name = draw.choice([word for word in words if word not in taken])
        renamed = edited(lexicon, Rename(aspect.id, name))
        assert placed(renamed) == before
        assert places_alike(lexicon, renamed)
        assert edited(renamed, Rename(name, aspect.name)).aspects == lexicon.aspects


def test_the_name_overall_carries_no_role_to_a_renamed_aspect(learnt, placed):
    renamed = edited(learnt, Rename("overall", "general"), Rename("sound", "Overall"))
    assert placed(renamed) == placed(learnt)
    assert [aspect.name for aspect in renamed.aspects if aspect.whole_product] == ["general"]


@pytest.mark.parametrize("factor", [1, 10])
def test_retraining_keeps_a_new_name_from_matching(learnt, placed, factor):
    edits = Rename("overall", "hinge"), Rename("sound", "overall"), Rename("price", "zipper")
    after = retrained(edited(learnt, *edits), learnt, factor)
    assert Matcher(after).place_term("zipper") is None
    assert placed(after) == placed(retrained(learnt, learnt, factor))


def test_a_term_s_edit_and_its_inverse_restore_every_placement(lexicon, placed, words):
    before, draw, matcher = placed(lexicon), random.Random(0), Matcher(lexicon)
    names = [aspect.name_as_term for aspect in lexicon.aspects]
    cues = [cue for aspect in lexicon.aspects for cue in aspect.cues[:1]]
    for term in dict.fromkeys([*draw.sample(words, 30), *names, *cues]):
        home = (placement := matcher.place_term(term)) and placement.aspect_id
        other = draw.choice([aspect.id for aspect in lexicon.aspects if aspect.id != home])
        moved = edited(lexicon, AddTerm(other, term))
        assert Matcher(moved).place_term(term).aspect_id == other
        assert not places_alike(lexicon, moved)
        if home:
            removed = edited(lexicon, RemoveTerm(term))
            assert Matcher(removed).place_term(term) is None
            assert placed(edited(removed, AddTerm(home, term))) == before, term
            assert places_alike(edited(moved, AddTerm(home, term)), lexicon), term
            assert places_alike(edited(moved, RemoveTerm(term), AddTerm(home, term)), lexicon), term
        else:
            assert placed(edited(moved, RemoveTerm(term))) == before, term


def test_a_term_goes_back_even_if_its_head_word_has_moved_meanwhile(clothes):
    edits = RemoveTerm("top button"), AddTerm("fit", "button"), AddTerm("a3", "top button")
    assert Matcher(edited(clothes, *edits)).place_term("top button").aspect_id == "a3"


def test_a_removed_term_is_restored_after_retraining_a_merge_or_renumbering(learnt):
    removed = edited(learnt, RemoveTerm("tinny"), RemoveTerm("mic"))
    live = Lexicon(category="c", aspects=[Aspect(id="a70", name="sound")])
    for later, home in [
        (retrained(removed, learnt), "a1"),
        (edited(removed, Merge("sound", "price")), "a6"),
        (adopt_ids(removed, live), "a70"),
    ]:
        matcher = Matcher(edited(later, AddTerm(home, "tinny"), AddTerm(home, "mic")))
        assert matcher.place_opinion("tinny").aspect_id == home
        assert matcher.place_term("mic").sub_aspect == "microphone"


def test_a_merge_changes_only_its_two_aspects(lexicon, placed):
    before = placed(lexicon)
    [product] = [a.id for a in lexicon.aspects if a.whole_product or a.whole_product_overrides]
    pairs = list(permutations([aspect.id for aspect in lexicon.aspects], 2))
    for pair in [*(pair for pair in pairs if product in pair), *random.Random(0).sample(pairs, 15)]:
        merge = Merge(*pair)
        after = placed(edited(lexicon, merge))
        assert aspects(after) == aspects(before, merge), pair
        assert all(old == new for old, new in zip(before, after, strict=True) if old[0] != pair[0])


@pytest.mark.parametrize("factor", [1, 10])
@pytest.mark.parametrize("merge", [Merge("a8", "a1"), Merge("a1", "a8"), Merge("a8", "a11")])
def test_retraining_keeps_a_merge_with_the_product_to_its_two(learnt, placed, merge, factor):
    after = retrained(retrained(edited(learnt, merge), learnt, factor), learnt, factor)
    assert aspects(placed(after)) == aspects(placed(retrained(learnt, learnt, factor)), merge)


@pytest.mark.parametrize(
    "change",
    [
        lambda lexicon: setattr(lexicon.aspects[0], "name", "cut"),
        lambda lexicon: setattr(lexicon.aspects[0], "id", "a9"),
        lambda lexicon: setattr(lexicon.aspects[0], "whole_product", True),
        lambda lexicon: setattr(lexicon.aspects[2].sub_aspects[0], "name", "zippers"),
        lambda lexicon: lexicon.aspects[0].cues.append("petite"),
        lambda lexicon: lexicon.aspects[0].opinions.append("expensive"),
        lambda lexicon: lexicon.excluded.append("top button"),
    ],
)
def test_any_change_to_matching_is_seen(clothes, change):
    other = deepcopy(clothes)
    other.notes.append("A note changes nothing.")
    assert places_alike(clothes, other)
    change(other)
    assert not places_alike(clothes, other)
