import sys
from types import ModuleType

import pytest

from aspectstream.models import languages
from aspectstream.models.discovery.default.seed_aspects import seed_list_for
from aspectstream.models.discovery.options import MULTILINGUAL_ENCODER, BuildOptions
from aspectstream.models.languages import language_for
from aspectstream.models.languages.language import Language, word_set
from aspectstream.models.sentiment.weights import opinion_features, term_features


@pytest.mark.parametrize(
    ("code", "opinion", "words"),
    [
        ("en", "no loose straps", ["not loose", "strap"]),
        ("zh", "no bugs 很满意", ["not bug", "很满", "满意"]),
        ("pt", "no tenis atras", ["no", "tenis", "atras"]),
    ],
)
def test_english_plurals_and_negations_are_for_english_words(code, opinion, words):
    features = opinion_features(opinion, {}, code)
    assert list(features) == [*(f"opinion:{word}" for word in words), "orientation"]


def test_a_terms_feature_keeps_its_ending_in_another_language():
    assert [*term_features("Cours", "fr"), *term_features("Straps", "en")] == [
        "term:cours",
        "term:strap",
    ]


def test_a_new_language_is_a_module_and_a_line(monkeypatch, tmp_path):
    (tmp_path / "seed_aspects.toml").write_text(
        'whole_product = "ding"\nproperties = ""\ngeneric_opinions = "goed"\n'
        '[aspects]\nprice = { names = "prijs", terms = "prijs" }\n'
    )
    module = ModuleType("dutch")
    module.LANGUAGE = Language(language_for("en").splitting, tmp_path, stop_words=word_set("het"))
    monkeypatch.setitem(sys.modules, f"{languages.__name__}.dutch", module)
    monkeypatch.setitem(languages._MODULES, "nl-test", "dutch")

    [price] = seed_list_for("nl-test").aspects
    assert (price.names, price.overrules) == (["prijs"], True)
    assert list(opinion_features("het beste", {}, "nl-test")) == ["opinion:beste", "orientation"]
    assert BuildOptions().for_language("nl-test").encoder == MULTILINGUAL_ENCODER
