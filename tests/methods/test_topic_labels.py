import numpy as np
import pytest

from aspectstream.models.errors import UserError
from aspectstream.models.papers import parser
from aspectstream.models.papers.topic_cleaning.labels import (
    head_words,
    label_topics,
    relevant_sentences,
    sub_aspects,
)


def test_relevant_sentences_hold_the_topic_and_little_else(corpus_of):
    corpus = corpus_of(["Nice view. A strap among boxes, bags and tins. Strap and buckle. The."])
    assert relevant_sentences([{"strap": 2, "buckle": 1}, {"zip": 1}], corpus) == [[2, 1], []]


def test_head_words_are_the_nouns_that_govern(spacy_pipeline):
    sentences = ["I saw a beautiful flower.", "The garden flowers were lovely."]
    assert head_words(parser.parse(sentences, spacy_pipeline)) == {"flower": 2}


@pytest.mark.parametrize(("by", "label"), [("topic", "tasty"), ("head", "coffee"), ("both", "cup")])
def test_each_way_of_labelling_takes_its_own_centre(corpus_of, spacy_pipeline, by, label):
    class Plane:
        def embed(self, words):
            places = {"tasty": (1, 0), "coffee": (0, 1), "cup": (0.71, 0.71)}
            return np.array([places.get(word, (0, 0)) for word in words], np.float32)

    corpus = corpus_of(["They have a tasty coffee. We broke the cup."] * 5)
    assert label_topics([{"tasty": 1}], corpus, Plane(), by, spacy_pipeline) == [label]


def test_two_topics_do_not_share_a_label(corpus_of, planted_vectors):
    corpus = corpus_of(["a1 a2 a3 b1."])
    labels = label_topics([{"a1": 1}, {"a1": 1}], corpus, planted_vectors, "topic")
    assert labels[0] == "a1"
    assert labels[1] in {"a2", "a3"}


def test_sub_aspects_are_the_terms_nearest_to_the_label(planted_vectors):
    subs = sub_aspects("a0", ["b1", "a1", "a0", "a2", "unknown", "c1"], planted_vectors, count=2)
    assert set(subs) == {"a1", "a2"}
    assert "unknown" not in {term for terms in subs.values() for term in terms}


def test_a_broken_download_leaves_nothing_and_the_next_one_is_kept(tmp_path, monkeypatch):
    calls = []

    def download(spec, scratch):
        folder = scratch / "site-packages/en_core_web_sm/en_core_web_sm-3.8.0"
        folder.mkdir(parents=True)
        calls.append(scratch)
        if len(calls) == 1:
            raise ConnectionError
        (folder / "config.cfg").touch()

    monkeypatch.setattr(parser, "_download", download)
    with pytest.raises(UserError, match=r"conda-forge.*--spacy-pipeline"):
        parser.fetch_pipeline("en", tmp_path)
    assert not any(path.is_dir() for path in tmp_path.iterdir())
    assert (parser.fetch_pipeline("en", tmp_path) / "config.cfg").exists()
    parser.fetch_pipeline("en", tmp_path)
    assert len(calls) == 2


def test_a_folder_with_no_pipeline_is_named_in_the_error(tmp_path):
    with pytest.raises(UserError, match=r"config\.cfg"):
        list(parser.parse(["Nice."], str(tmp_path)))


def test_another_language_needs_a_pipeline_of_its_own():
    with pytest.raises(UserError, match="'fi'"):
        list(parser.parse(["Hyvä."], None, language="fi"))


@pytest.mark.parametrize(
    ("language", "sentence", "nouns"),
    [
        ("zh", "衣服的质量很好，价格也便宜。", ["衣服", "质量", "价格"]),
        ("ko", "사이즈가 크고 색상은 예뻐요.", ["사이즈", "색상"]),
    ],
)
def test_chinese_and_korean_nouns_come_without_particles(language, sentence, nouns):
    if language == "zh":
        pytest.importorskip("spacy_pkuseg")
    try:
        pipeline = parser.fetch_pipeline(language)
    except UserError as error:
        pytest.skip(str(error))
    [words] = parser.parse([sentence], str(pipeline), language=language)
    assert [word.form for word in words if word.is_noun] == nouns
