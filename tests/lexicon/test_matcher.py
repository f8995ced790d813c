import subprocess
import sys

import pytest

from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.lexicon.matcher import Matcher, Placement
from aspectstream.models.tagger.reading import Finding


def place(lexicon, text, term, opinion=None, *, implicit=False):
    start = text.index(term)
    whole = (0, len(text))
    finding = Finding(
        start, start + len(term), term, opinion, implicit, "negative", -1, 1, 0, whole
    )
    placement = Matcher(lexicon).place(finding, text)
    return placement and placement.aspect


@pytest.mark.parametrize(
    ("term", "aspect"),
    [
        ("Buttons", "fastenings"),
        ("hidden side zips", "fastenings"),
        ("dress length", "fit"),
        ("length of the zip", "fit"),
        ("zip pull", "fastenings"),
        ("fastenings", "fastenings"),
        ("expensive", "price"),
        ("hanger", None),
        ("!!", None),
    ],
)
def test_terms(clothes, term, aspect):
    assert place(clothes, term, term) == aspect


def test_a_phrase_takes_its_head_words_sub_aspect(clothes):
    assert Matcher(clothes).place_term("brass zippers") == Placement("a3", "fastenings", "zips")


@pytest.mark.parametrize(
    ("opinion", "aspect"),
    [("too expensive", "price"), ("runs small", "fit"), ("way TOO long", "fit"), ("great", None)],
)
def test_implicit_findings_go_by_their_opinion_words(clothes, opinion, aspect):
    assert place(clothes, opinion, opinion, opinion, implicit=True) == aspect


def test_only_the_products_own_name_gives_way_to_its_opinion(clothes):
    assert place(clothes, "These shoes run small", "shoes", "run small") == "fit"
    assert place(clothes, "Great shoes", "shoes", "Great") == "overall"
    assert place(clothes, "The buttons are small", "buttons", "small") == "fastenings"
    assert place(clothes, "The hanger is small", "hanger", "small") is None


def test_the_cache_is_bounded(clothes):
    matcher = Matcher(clothes)
    for number in range(40_000):
        matcher.place_term(f"w{number}")
    assert matcher.place_term.cache_info().currsize < 40_000


def test_matching_and_curation_import_nothing_heavy():
    code = (
        "import sys, aspectstream.models.lexicon.diff, aspectstream.models.discovery.options;"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "gensim", "numba", "huggingface_hub"} & set(loaded)


@pytest.mark.parametrize(
    ("term", "aspect"),
    [
        ("裤子的尺码", "size"),
        ("物流速度", "delivery"),
        ("有点小了", "size"),
        ("小票", None),
        ("사이즈가", "size"),
        ("빠른배송", "delivery"),
        ("핏이", "size"),
        ("핏줄", None),
    ],
)
def test_chinese_and_korean_words_are_found_inside_phrases(term, aspect):
    aspects = [
        Aspect(name="size", terms=["尺码", "사이즈", "핏"], opinions=["小"]),
        Aspect(name="delivery", terms=["物流", "배송"]),
    ]
    assert place(Lexicon(category="clothes", aspects=aspects), term, term) == aspect


def test_cues_place_a_product_name_that_has_no_opinion(clothes):
    clothes.aspects[0].cues = ["petite"]
    assert place(clothes, "I took the dress in petite", "dress") == "fit"
    assert place(clothes, "Great dress, in petite", "dress", "Great") == "overall"
