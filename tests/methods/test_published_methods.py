"""One suite for all five methods."""

from pathlib import Path

import pytest

from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.papers.aabsa.method import aabsa
from aspectstream.models.papers.adm_lda.method import adm_lda, lda
from aspectstream.models.papers.hu_liu.method import frequent_features
from aspectstream.models.papers.topic_cleaning.method import cleaned_lda

pytestmark = pytest.mark.usefixtures("spacy_pipeline", "sentence_encoder")
every_method = pytest.mark.parametrize(
    "method", [lda, adm_lda, cleaned_lda, aabsa, frequent_features]
)
DEBIAN_WORDNET = Path("/usr/share/wordnet")


def subjects(themes, theme_nouns):
    """For each theme that has planted nouns, the planted themes of its five best."""
    home = {noun: name for name, nouns in theme_nouns.items() for noun in nouns}
    found = ({home[term] for term in theme.terms[:5] if term in home} for theme in themes)
    return [names for names in found if names]


@every_method
def test_a_method_keeps_planted_themes_apart_and_repeats_itself(method, hotel_corpus, theme_nouns):
    options = BuildOptions(max_aspects=8)
    themes = method(hotel_corpus, options)
    found = subjects(themes, theme_nouns)
    assert set().union(*found) == set(theme_nouns)
    assert all(len(names) == 1 for names in found)
    assert method(hotel_corpus, options) == themes


@every_method
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("texts", "nouns", "finders"),
    [
        ([], set(), []),
        (["", " ", "!!!", "the of and", "😀 123"], set(), []),
        (["Strap."] * 40, {"strap"}, [lda, adm_lda, frequent_features]),
        (
            ["The strap is thin. The zip is stiff."] * 40,
            {"strap", "zip"},
            [lda, adm_lda, aabsa, frequent_features],
        ),
        ([f"The gadget{n} broke{n}." for n in range(40)], set(), []),
        (["<b>strap</b> &amp; zip\x00 " * 400, "很好用 좋아요"], {"strap", "zip"}, [lda, adm_lda]),
    ],
    ids=["none", "no words", "one word", "copies", "nothing twice", "markup"],
)
def test_a_method_finds_what_little_degenerate_reviews_hold_and_invents_nothing(
    method, corpus_of, texts, nouns, finders
):
    """The methods that are not among the `finders` need more words or reviews than these."""
    themes = method(corpus_of(texts), BuildOptions(labels="both"))
    assert all(theme.name in theme.terms for theme in themes)
    terms = {term for theme in themes for term in theme.terms}
    assert terms - {"thin", "stiff"} == (nouns if method in finders else set())


@pytest.mark.parametrize(
    ("variant", "joins"), [("unigram", False), ("bigram", True), ("ngram", True)]
)
def test_the_variant_decides_whether_phrases_are_terms(hotel_corpus, variant, joins):
    themes = adm_lda(hotel_corpus, BuildOptions(max_aspects=3, variant=variant))
    assert any("room service" in theme.terms for theme in themes) == joins


@pytest.mark.parametrize("labels", ["topic", "head", "both"])
@pytest.mark.parametrize("vectors", ["word2vec", "fasttext", "encoder", "glove"])
def test_any_vectors_and_labels_name_a_topic_from_its_own_theme(
    hotel_corpus, theme_nouns, tmp_path, vectors, labels
):
    if vectors == "glove":
        vectors = tmp_path / "glove.txt"
        axes = zip(theme_nouns.values(), ["1 0 0", "0 1 0", "0 0 1"], strict=True)
        vectors.write_text("".join(f"{noun} {axis}\n" for nouns, axis in axes for noun in nouns))
    themes = lda(hotel_corpus, BuildOptions(max_aspects=3, vectors=str(vectors), labels=labels))
    assert len(themes) == 3
    assert all(theme.name in theme.terms and theme.sub_themes for theme in themes)


@pytest.mark.skipif(not DEBIAN_WORDNET.exists(), reason="needs Debian's wordnet-base")
def test_features_get_orientations_only_from_a_wordnet_folder(hotel_corpus):
    def staff(wordnet):
        themes = frequent_features(hotel_corpus, BuildOptions(wordnet=wordnet))
        return next(theme for theme in themes if theme.name == "staff").orientations

    assert staff(None) == {}
    assert staff(str(DEBIAN_WORDNET)).items() >= {("polite", "positive"), ("rude", "negative")}
