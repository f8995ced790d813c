import numpy as np
import pytest

from aspectstream.models.discovery.corpus import Corpus
from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.discovery.vectors import word_vectors
from aspectstream.models.errors import UserError
from aspectstream.models.tagger.reading import Reading


def corpus_of(texts):
    return Corpus(texts, [Reading([], [(0, len(text))], 0) for text in texts])


CORPUS = corpus_of(["The zips stick.", "Zips and straps stick.", "Wide straps"] * 5)


def test_only_words_that_touch_are_adjacent():
    assert CORPUS.adjacent[:7].tolist() == [False, True, False, False, True, False, True]


@pytest.mark.parametrize("kind", ["word2vec", "fasttext"])
def test_a_seed_decides_trained_vectors(kind):
    first, again, other = (
        word_vectors(CORPUS, BuildOptions(vectors=kind, seed=seed)).embed(["zip", "wide strap"])
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_empty_corpus_knows_no_word():
    assert not word_vectors(corpus_of([]), BuildOptions()).embed(["zip"]).any()


def test_a_glove_file(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("zip 3 4\nunused 1 1\n")
    vectors = word_vectors(CORPUS, BuildOptions(vectors=str(path)))
    assert np.allclose(vectors.embed(["zip", "strap"]), [[0.6, 0.8], [0, 0]])


@pytest.mark.parametrize("content", [None, "zip 1 2\nstrap 1\n", "zip is not a vector\n", ""])
def test_a_bad_glove_file_is_explained(tmp_path, content):
    path = tmp_path / "glove.txt"
    if content is not None:
        path.write_text(content)
    with pytest.raises(UserError, match="GloVe"):
        word_vectors(CORPUS, BuildOptions(vectors=str(path)))
