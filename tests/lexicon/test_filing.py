import json
import random

import pytest

from aspectstream.models.lexicon.curation import AddTerm, Merge, RemoveTerm, apply_edit
from aspectstream.models.lexicon.facets import FacetScorer
from aspectstream.models.lexicon.filing import Filer
from aspectstream.models.lexicon.lexicon import Aspect, Facet, Lexicon
from aspectstream.models.lexicon.phrases import learnt_phrases, without_phrases
from aspectstream.models.tagger.taggers import Taggers

TAGGERS = Taggers()


def seeded(name, terms, key=None, **settings):
    return Aspect(
        name=name, terms=terms, facets=[Facet(key or name, seed_aspect=key or name, **settings)]
    )


@pytest.fixture
def hotels():
    aspects = [
        seeded("room", ["room", "carpet", "bathroom"]),
        seeded("wifi", ["wifi"], "connectivity"),
        seeded("cleanliness", ["housekeeping"], overrules=True),
        seeded("noise", ["noise"], overrules=True),
        seeded("service", ["staff"]),
        Aspect(name="pets", facets=[Facet("pets", -4, {"kennel": 6})]),
        seeded("overall", ["hotel"]),
    ]
    return Lexicon(category="hotels", method="default", aspects=aspects)


def filed(lexicon, texts, leaning=-0.5):
    readings = TAGGERS.get(lexicon.language).read(texts, None, [leaning] * len(texts))
    return Filer(lexicon).file(texts, [reading.findings for reading in readings])


def complaints(lexicon, text):
    [own] = filed(lexicon, [text])
    return {place and place.aspect for found, place in own if found.polarity == "negative"}


@pytest.mark.parametrize(
    ("text", "aspects"),
    [
        ("We could hear every word through the walls.", {"noise"}),
        ("Nobody answered when we rang reception.", {"service"}),
        ("The internet kept dropping in our room.", {"wifi"}),
        ("There were cockroaches and old stains everywhere.", {"cleanliness"}),
        ("The room was tiny, and the staff were rude.", {"room", "service"}),
        ("They never opened the kennels.", {"pets"}),
        ("We will never come back.", {"overall"}),
    ],
)
def test_a_complaint_is_filed_by_what_its_clause_says(hotels, text, aspects):
    assert complaints(hotels, text) == aspects


def test_dirt_takes_a_term_from_its_own_aspect(hotels):
    [own] = filed(hotels, ["The carpet was filthy."])
    assert [place.aspect for found, place in own if found.term == "carpet"] == ["cleanliness"]


def test_praise_keeps_its_term_s_aspect_beside_an_overruling_one(hotels):
    hotels.aspects.append(seeded("price", ["price"], overrules=True))
    [own] = filed(hotels, ["Great staff for the price."], leaning=1)
    assert [place.aspect for found, place in own if found.term == "staff"] == ["service"]


def test_an_added_term_counts_wherever_it_occurs(hotels):
    texts = ["Geckos kept us awake all night.", "We counted three geckos on Monday.", "A gecko!"]
    added = apply_edit(hotels, AddTerm("pets", "geckos"))
    for text, own in zip(texts, filed(added, texts), strict=True):
        [found] = [found for found, place in own if place and place.aspect == "pets"]
        assert "gecko" in found.term.lower()
        assert text[found.start : found.end] == found.term
    assert "pets" in complaints(added, texts[0])


def test_an_added_term_that_nobody_judges_is_neutral_in_its_own_sentence(hotels):
    text = "Lovely staff. We arrived on Tuesday."
    [own] = filed(apply_edit(hotels, AddTerm("pets", "tuesday")), [text], leaning=0)
    [found] = [found for found, place in own if place and place.aspect == "pets"]
    assert (found.polarity, text[slice(*found.sentence)]) == ("neutral", "We arrived on Tuesday.")


def test_an_added_chinese_term_is_found_inside_a_run_of_characters():
    lexicon = Lexicon(category="x", language="zh", aspects=[Aspect(name="pests", terms=["蟑螂"])])
    [own] = filed(lexicon, ["半夜起来看见一只蟑螂爬过去"])
    assert [place.aspect for found, place in own if "蟑螂" in found.term and place] == ["pests"]


def test_a_removed_word_has_no_say(hotels):
    hotels.aspects[5].terms = ["kennel"]
    assert "pets" in complaints(hotels, "No kennel, sadly.")
    assert "pets" not in complaints(apply_edit(hotels, RemoveTerm("kennel")), "No kennel, sadly.")


def test_a_merged_aspect_s_clauses_follow_it(hotels):
    merged = apply_edit(hotels, Merge("noise", "room"))
    assert complaints(merged, "We could hear every word through the walls.") == {"room"}


def test_an_erased_user_s_word_leaves_the_facets(hotels):
    assert "kennel" in learnt_phrases(hotels)
    assert b"kennel" not in without_phrases(hotels, ["kennel"]).to_json()


def test_a_text_is_filed_alike_in_any_batch(hotels, demo_reviews):
    texts = [json.loads(line)["text"] for line in demo_reviews.read_text("utf-8").splitlines()]
    texts = [*random.Random(0).sample(texts, 60), "", "\0 bad \0", "!!"]
    assert filed(hotels, texts) == [filed(hotels, [text])[0] for text in texts]


def test_a_pair_of_words_never_spans_two_clauses():
    scorer = FacetScorer([Facet("quality", seed_aspect="quality")])
    apart = [scorer.logits([clause]).item() for clause in ("it fell", "apart")]
    assert scorer.logits(["it fell", "apart"]).ravel().tolist() == apart
