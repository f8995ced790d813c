import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import adjusted_rand_score

from aspectstream.models.papers.aabsa.clustering import cluster, informative_clauses
from aspectstream.models.papers.aabsa.hierarchy import hyponyms, merge_overlaps, pagerank
from aspectstream.models.papers.parser import parse


def test_clauses_part_at_contrasts_and_the_empty_ones_go(spacy_pipeline):
    text = "Very good, the battery lasts ten hours but the strap is too thin!"
    [sentence] = parse([text], spacy_pipeline, heads=False)
    clauses = [" ".join(word.form for word in words) for words in informative_clauses(sentence)]
    assert clauses == ["the battery last ten hour", "the strap is too thin"]


@pytest.mark.parametrize("letters", ["abc", "abcdefg"])
def test_k_means_finds_the_planted_number_of_clusters(planted_vectors, letters):
    words = [f"{letter}{number}" for letter in letters for number in range(30)]
    labels = cluster(planted_vectors.embed(words), range(2, 12))
    assert adjusted_rand_score([word[0] for word in words], labels) == 1


def test_identical_clauses_are_one_cluster(planted_vectors):
    assert cluster(planted_vectors.embed(["a1"] * 9), range(2, 5)).tolist() == [0] * 9


@settings(max_examples=50, deadline=None, derandomize=True)
@given(arrays(np.float32, (5, 5), elements=st.sampled_from([0, 0, 0.5, 2])))
def test_pagerank_is_where_a_long_walk_settles(links):
    steps = np.array([row / row.sum() if row.any() else np.full(5, 0.2) for row in links])
    ranks = np.full(5, 0.2)
    for _ in range(200):
        ranks = 0.85 * ranks @ steps + 0.15 / 5
    assert pagerank(links) == pytest.approx(ranks, abs=1e-5)


def test_hyponyms_come_from_the_hypernyms_own_family(planted_vectors):
    words = [f"{letter}{number}" for letter in "abc" for number in range(7)]
    found = hyponyms("b0", words, planted_vectors.embed(words))
    assert len(found) == 5
    assert set(found) < {f"b{number}" for number in range(1, 7)}


def test_a_lone_word_has_no_hyponyms(planted_vectors):
    assert hyponyms("a0", ["a0", "unknown"], planted_vectors.embed(["a0", "unknown"])) == []


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from("abcdef"), st.lists(st.sampled_from("abcdefgh"))))
def test_merging_gives_every_word_exactly_one_place(families):
    merged = merge_overlaps(families)
    placed = [*merged, *(word for below in merged.values() for word in below)]
    assert sorted(placed) == sorted(set(families).union(*families.values()))
    assert set(merged) <= set(families)
    assert list(merged)[:1] == list(families)[:1]
