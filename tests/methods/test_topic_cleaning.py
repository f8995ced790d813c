from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectstream.models.discovery.vectors import Centred
from aspectstream.models.papers.adm_lda.documents import Documents
from aspectstream.models.papers.topic_cleaning import search
from aspectstream.models.papers.topic_cleaning.cleaning import clean_topics, neighbour_cosine
from aspectstream.models.papers.topic_cleaning.search import coherence, mean_coherence

NEAR = 0.6


def topic(**sizes):
    return {f"{letter}{number}": 1.0 for letter, size in sizes.items() for number in range(size)}


def test_coherence_is_the_mean_cosine_of_all_pairs(planted_vectors):
    rows = planted_vectors.embed(list(topic(a=3, b=4)))
    assert coherence(rows) == pytest.approx(np.mean([a @ b for a, b in combinations(rows, 2)]))
    assert coherence(rows[:1]) == coherence(rows[:0]) == 0


def test_centring_parts_words_that_all_point_one_way(planted_vectors):
    words = list(topic(a=30))
    centred = Centred(planted_vectors, words)
    assert mean_coherence([words], planted_vectors) > 0.8
    assert abs(mean_coherence([words], centred)) < 0.05
    assert not centred.embed(["unknown"]).any()


def test_the_radius_lets_the_given_share_of_pairs_be_neighbours(planted_vectors):
    words = list(topic(x=100))
    near = neighbour_cosine([*words, "unknown"], planted_vectors, 0.1)
    pairs = combinations(planted_vectors.embed(words), 2)
    assert np.mean([a @ b >= near for a, b in pairs]) == pytest.approx(0.1, abs=0.01)


def test_a_topic_of_scattered_words_is_dropped(planted_vectors):
    cleaned = clean_topics([topic(x=20), topic(a=8)], planted_vectors, NEAR)
    assert (cleaned.topics, cleaned.dropped) == ([topic(a=8)], 1)


def test_a_tight_cluster_of_stop_words_is_dropped(planted_vectors):
    stop_words = dict.fromkeys(["the", "this", "that", "they", "them", "there"], 1.0)
    assert clean_topics([stop_words], planted_vectors, NEAR).topics == []


def test_small_clusters_and_strays_are_trimmed_from_a_giant_one(planted_vectors):
    cleaned = clean_topics([topic(a=15, b=4, x=3) | {"unknown": 1}], planted_vectors, NEAR)
    assert (cleaned.topics, cleaned.trimmed, cleaned.split) == ([topic(a=15)], 8, 0)


def test_a_mixed_topic_is_split_and_its_half_joins_a_duplicate(planted_vectors):
    cleaned = clean_topics([topic(a=8, b=7), topic(b=10), topic(c=5)], planted_vectors, NEAR)
    assert (cleaned.split, cleaned.merged) == (1, 1)
    assert [set(found) for found in cleaned.topics] == [
        {*topic(b=10)},
        {*topic(a=8)},
        {*topic(c=5)},
    ]
    assert (cleaned.topics[0]["b0"], cleaned.topics[0]["b9"]) == (2, 1)


def test_duplicates_merge_though_they_share_no_word(planted_vectors):
    words = list(topic(a=12))
    halves = [dict.fromkeys(words[:6], 1.0), dict.fromkeys(words[6:], 1.0)]
    assert clean_topics(halves, planted_vectors, NEAR).topics == [topic(a=12)]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.dictionaries(st.sampled_from("abcx"), st.integers(0, 9)), max_size=5))
def test_cleaning_invents_no_word_and_leaves_each_meaning_once(planted_vectors, shapes):
    topics = [topic(**shape) for shape in shapes]
    cleaned = clean_topics(topics, planted_vectors, NEAR).topics
    assert set().union(*cleaned) <= set().union(*topics)
    letters = ["".join({word[0] for word in found}) for found in cleaned]
    assert len(set(letters)) == len(letters)
    assert set(letters) <= set("abc")


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.tuples(*[st.integers(0, 6)] * 3))
def test_climbing_finds_a_single_peak_in_a_few_trials(peak):
    tried = []

    def score(point):
        tried.append(point)
        return -sum((a - b) ** 2 for a, b in zip(point, peak, strict=True))

    assert search.climb([7, 7, 7], score) == peak
    assert len(tried) == len(set(tried)) < 25


def test_the_search_does_not_settle_for_too_few_topics(planted_vectors):
    random = np.random.default_rng(0)
    words = [list(topic(**{letter: 60})) for letter in "abcdefgh"]
    documents = Documents.of([[random.choice(words[n % 8], 30).tolist()] for n in range(320)])
    n_topics, priors = search.choose_settings(documents, planted_vectors, most_topics=10)
    assert n_topics >= 8
    assert search.trial_coherence(documents, planted_vectors, n_topics, priors, 0) > 0.75
