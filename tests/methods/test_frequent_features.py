from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectstream.models.errors import UserError
from aspectstream.models.papers.hu_liu.frequent import (
    frequent_itemsets,
    mend_spelling,
    prune_loose,
    prune_redundant,
)
from aspectstream.models.papers.hu_liu.opinions import infrequent_features, nearest_opinions
from aspectstream.models.papers.hu_liu.wordnet import WordNet
from aspectstream.models.papers.parser import Word

DEBIAN_WORDNET = Path("/usr/share/wordnet")


def tagged(*sentences):
    """A capital marks a noun, and a star an adjective."""

    def word(text):
        part = "NOUN" if text[0].isupper() else "ADJ" if text[0] == "*" else "X"
        return Word(text.lstrip("*").lower(), part, 0)

    return [list(map(word, sentence.split())) for sentence in sentences]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.sampled_from(["Bag", "Cord", "Lens", "Zoom", "Case"])), max_size=20))
def test_apriori_agrees_with_counting_every_itemset(baskets):
    expected = {}
    for size in (1, 2, 3):
        for items in combinations(["Bag", "Case", "Cord", "Lens", "Zoom"], size):
            held = {number for number, basket in enumerate(baskets) if set(items) <= basket}
            if len(held) >= max(3, 0.25 * len(baskets)):
                expected[tuple(map(str.lower, items))] = held
    assert frequent_itemsets(tagged(*map(" ".join, baskets)), support=0.25) == expected


def test_only_compact_phrases_stay_and_in_their_usual_order():
    sentences = tagged(
        "the Picture Quality is so much more than its Price",
        "the Picture Quality is so much more than its Price",
        "the Quality of the Picture is so much more than its Price",
    )
    kept = prune_loose(frequent_itemsets(sentences), sentences)
    assert set(kept) == {("picture",), ("quality",), ("price",), ("picture", "quality")}


def test_a_word_stays_only_if_it_often_stands_alone():
    sentences = tagged(*["the Battery Life"] * 4, *["the Battery"] * 3, *["my Life"] * 2)
    kept = prune_redundant(prune_loose(frequent_itemsets(sentences), sentences))
    assert set(kept) == {("battery",), ("battery", "life")}


def test_a_misspelt_noun_joins_the_common_one():
    sentences = mend_spelling(tagged(*["Battery Router"] * 3, "Batterry Outer Butter"))
    assert [word.form for word in sentences[-1]] == ["battery", "outer", "butter"]


def test_the_nearest_adjective_is_the_opinion_and_leads_to_rare_features():
    sentences = tagged(
        "*sharp Lens but the Strap is *thin",
        "the Lens works",
        "my Dad says the Night Mode is *sharp",
        "the Box is *red",
    )
    features = {("lens",): {0, 1}, ("strap",): {0}}
    assert nearest_opinions(features, sentences) == {
        ("lens",): {"sharp": 1},
        ("strap",): {"thin": 1},
    }
    assert infrequent_features(features, sentences, {"sharp", "thin"}) == {("night", "mode"): {2}}


def test_orientation_spreads_through_a_folder_in_wordnets_format(tmp_path):
    (tmp_path / "data.adj").write_text(
        "  1 A line of the licence.\n"
        "01 00 a 02 good 0 fine(p) 0 002 ! 02 a 0101 + 09 n 0000 | a gloss\n"
        "02 00 a 01 shoddy 0 002 ! 01 a 0101 & 03 a 0000 | a gloss\n"
        "03 00 s 01 tatty 0 001 & 02 a 0000 | a gloss\n"
        "04 00 a 01 red 0 000 | a gloss\n"
    )
    senses = {"good": "01", "fine": "01", "shoddy": "02", "tatty": "03", "red": "04"}
    (tmp_path / "index.adj").write_text("".join(f"{w} a 1 0 1 0 {s}\n" for w, s in senses.items()))
    (tmp_path / "adj.exc").write_text("tattier tatty\n")
    words = ["tattier", "tatty", "shoddy", "finest", "fine", "red", "blorpy"]
    expected = {"tattier": -1, "tatty": -1, "shoddy": -1, "finest": 1, "fine": 1, "red": 0}
    assert WordNet.read(tmp_path).orientations(words) == expected


@pytest.mark.skipif(not DEBIAN_WORDNET.exists(), reason="needs Debian's wordnet-base")
def test_the_real_wordnet_judges_plain_words():
    expected = {"superb": 1, "comfy": 1, "better": 1, "filthy": -1, "unreliable": -1, "costly": -1}
    assert WordNet.read(DEBIAN_WORDNET).orientations(expected) == expected


@pytest.mark.parametrize("content", [None, "not wordnet at all"])
def test_a_wrong_folder_is_a_users_mistake(tmp_path, content):
    if content:
        (tmp_path / "data.adj").write_text(content)
    with pytest.raises(UserError, match=r"data\.adj"):
        WordNet.read(tmp_path)
