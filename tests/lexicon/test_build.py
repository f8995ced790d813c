import json
import os
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest
from msgspec.structs import replace

from aspectstream.models.discovery.build import TooFewReviews, build_lexicon
from aspectstream.models.discovery.corpus import Corpus
from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.discovery.validation import validate_lexicon
from aspectstream.models.lexicon.curation import Merge, OwnAspects, Rename, apply_edit
from aspectstream.models.lexicon.filing import Filer
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.lexicon.matcher import Matcher
from aspectstream.models.tagger.tagger import Tagger
from aspectstream.models.tagger.taggers import Taggers

pytestmark = pytest.mark.usefixtures("minilm")

[SAMPLE] = Path(__file__).parents[2].glob("streams/**/reviews.jsonl")
REVIEWS = [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]
TEXTS = [review["text"] for review in REVIEWS if review["category"] == "headphones"]
OPTIONS = BuildOptions()
NEW_THEME = [
    "The sticker is ugly.",
    "The logo peeled off within a week.",
    "Tacky logo, and the sticker would not come off.",
    "I hate the huge logo on the side.",
]


def read(texts):
    return Corpus(texts, Tagger.load().read(texts))


def build(texts, previous=None, options=OPTIONS):
    return build_lexicon(read(texts), "headphones", options, previous=previous)


def with_new_theme(texts):
    return [
        f"{text} {NEW_THEME[number // 7 % 4]}" if number % 7 == 0 else text
        for number, text in enumerate(texts)
    ]


def placed(lexicon, texts):
    place, corpus = Matcher(lexicon).place, read(texts)
    pairs = zip(texts, corpus.readings, strict=True)
    return [place(finding, text) for text, reading in pairs for finding in reading.findings]


def aspect_of(lexicon, term):
    return Matcher(lexicon).place_term(term).aspect


@pytest.fixture(scope="module")
def lexicon(minilm):
    return build(TEXTS)


def test_aspects_are_those_that_a_shop_would_name(lexicon):
    assert {"sound", "battery", "price", "comfort"} <= {aspect.name for aspect in lexicon.aspects}
    assert aspect_of(lexicon, "bass") == "sound"
    assert aspect_of(lexicon, "headphones") == "overall"
    assert Matcher(lexicon).place_term("battery life").sub_aspect
    assert Lexicon.from_json(lexicon.to_json()) == lexicon


def test_opinions_imply_aspects_but_bare_praise_does_not(lexicon):
    place = Matcher(lexicon).place_opinion
    assert place("too expensive").aspect == "price"
    assert [place(praise) for praise in ("great", "pretty good", "love", "big fan")] == [None] * 4


@pytest.mark.parametrize(
    ("language", "sentence", "nouns", "names"),
    [
        ("zh", "{}很好，{}太差了。", "物流 快递 价格 面料 布料 颜色 尺码 客服 包装", "物流 面料"),
        (
            "ko",
            "{}도 좋고 {}도 좋아요.",
            "배송 가격 재질 원단 색감 색상 사이즈 기장 포장",
            "배송 색상",
        ),
    ],
)
def test_chinese_and_korean(language, sentence, nouns, names):
    texts = [sentence.format(*pair) for pair in permutations(nouns.split(), 2)]
    corpus = Corpus(texts, Taggers().get(language).read(texts), language)
    lexicon = build_lexicon(corpus, "clothes", OPTIONS)
    assert set(names.split()) <= {aspect.name for aspect in lexicon.aspects}
    assert set(nouns.split()[:3]) <= set(corpus.vocabulary)


def test_sixty_reviews_are_enough():
    thin = build(TEXTS[:60])
    assert {"sound", "battery"} <= {aspect.name for aspect in thin.aspects}
    assert "only" in thin.notes[0]


@pytest.mark.parametrize(
    "texts", [[], [""] * 99, ["Great battery."] * 99, [f"{n}!" for n in range(99)], TEXTS[:5]]
)
def test_too_little_to_learn_from(texts):
    with pytest.raises(TooFewReviews, match="takes 30 different"):
        build(texts)


def test_reviews_that_name_nothing_but_products_give_only_overall():
    things = ["product", "item", "thing", "purchase", "unit", "model", "piece", "pair", "brand"]
    praise = ["great", "excellent", "wonderful", "amazing", "fantastic"]
    corpus = read([f"This {thing} is {word}." for thing in things for word in praise])
    assert [aspect.name for aspect in build_lexicon(corpus, "x", OPTIONS).aspects] == ["overall"]


def test_another_process_builds_the_same_lexicon_and_needs_no_slow_library(lexicon):
    code = (
        "import sys, test_build as t; sys.stdout.buffer.write(t.build(t.TEXTS).to_json());"
        "assert not {'numba', 'sklearn', 'spacy', 'torch'} & sys.modules.keys()"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment) == lexicon.to_json()
    )


def test_a_build_reports_its_progress_and_files_its_sample_once(monkeypatch):
    shares, filed, file = [], [], Filer.file
    monkeypatch.setattr(Filer, "file", lambda *given: filed.append(1) or file(*given))
    built = build_lexicon(read(TEXTS), "headphones", OPTIONS, report=shares.append)
    assert len(shares) > 3 and shares == sorted(set(shares)) and 0 < shares[0] < shares[-1] < 1
    assert len(filed) == 1
    counts = [aspect.mentions for aspect in built.aspects]
    assert counts == sorted(counts, reverse=True) and counts[-1] > 0


def test_mentions_keep_their_id_on_a_later_slice():
    first = build(TEXTS[:170])
    second = build(TEXTS[80:], first)
    pairs = zip(placed(first, TEXTS[80:]), placed(second, TEXTS[80:]), strict=True)
    kept = [bool(new) and old.aspect_id == new.aspect_id for old, new in pairs if old]
    assert sum(kept) >= 0.95 * len(kept)


@pytest.mark.parametrize("spare", [5, 0])
def test_a_new_theme_becomes_an_aspect_and_is_let_through(lexicon, spare):
    options = BuildOptions(max_aspects=len(lexicon.aspects) + spare)
    later = with_new_theme(TEXTS)
    candidate = build(later[:200], lexicon, options)
    logo = Matcher(candidate).place_term("logo")
    assert logo.aspect_id not in {aspect.id for aspect in lexicon.aspects}
    assert len(candidate.aspects) <= options.max_aspects
    validation = validate_lexicon(candidate, lexicon, read(later[200:]), OPTIONS)
    assert validation.publish
    assert logo.aspect in validation.reason


def test_validation_refuses_lumps_scrambles_and_losses(lexicon):
    held_out = read(TEXTS[150:])
    terms = [term for aspect in lexicon.aspects for term in aspect.terms]
    lumped = [Aspect(name="everything", terms=list(held_out.term_counts))]
    scrambled = [Aspect(name=f"pile {number}", terms=terms[number::25]) for number in range(25)]
    assert validate_lexicon(lexicon, lexicon, held_out, OPTIONS).publish
    for aspects in (lumped, scrambled, lexicon.aspects[2:], []):
        assert not validate_lexicon(
            replace(lexicon, aspects=aspects), lexicon, held_out, OPTIONS
        ).publish


def test_curation_survives_a_real_retraining(lexicon):
    for edit in (
        Rename("sound", "Audio"),
        Merge("battery", "price"),
        OwnAspects({"eco": ["bass"]}),
    ):
        lexicon = apply_edit(lexicon, edit)
    retrained = build(TEXTS * 3, lexicon)
    homes = [aspect_of(retrained, term) for term in ("sound", "battery life", "bass")]
    assert homes == ["Audio", "price", "eco"]


def test_the_shops_own_list_gathers_learnt_terms():
    own = [Aspect(name="Power", terms=["battery"]), Aspect(name="Sustainability")]
    lexicon = build(TEXTS, Lexicon(category="headphones", aspects=own))
    names = {aspect.id: aspect.name for aspect in lexicon.aspects}
    assert (names["a1"], names["a2"]) == ("Power", "Sustainability")
    assert aspect_of(lexicon, "charger") == "Power"
    assert aspect_of(lexicon, "sound") == "sound"
