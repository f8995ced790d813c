from collections import Counter
from itertools import product
from math import exp, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectstream.models.papers.adm_lda import estimates
from aspectstream.models.papers.adm_lda.documents import Documents
from aspectstream.models.papers.adm_lda.sampler import Priors, Sampler

VARIANTS = ["lda", "unigram", "bigram", "ngram"]
LONGEST = {"lda": 1, "unigram": 3, "bigram": 2, "ngram": 3}
PRIORS = Priors(alpha=0.7, beta=0.3, delta=0.2, tau=0.5)


def story_probability(documents, n_topics, variant, z, x, priors=PRIORS):
    """Tell the generative story word by word with Pólya urns. Shares nothing with the sampler."""
    urns = Counter()
    total = 0.0

    def draw(urn, outcome, prior, outcomes):
        nonlocal total
        total += log((urns[urn, outcome] + prior) / (urns[urn] + prior * outcomes))
        urns.update([urn, (urn, outcome)])

    words, size = documents.words.tolist(), len(documents.vocabulary)
    for i, word in enumerate(words):
        if not x[i]:
            document = int(np.searchsorted(documents.starts, i, side="right"))
            draw(("theta", document), z[i], priors.alpha, n_topics)
        if x[i] and variant != "unigram":
            draw(("sigma", z[i], words[i - 1]), word, priors.delta, size)
        else:
            draw(("phi", z[i]), word, priors.beta, size)
        if variant != "lda":
            draw(("psi", z[i], word), x[i + 1], priors.tau, 2)
    return total


def is_legal(documents, variant, z, x):
    joins = [i for i, on in enumerate(x) if on]
    too_long = "1" * LONGEST[variant] in "".join(str(int(on)) for on in x)
    return not too_long and all(documents.follows[i] and z[i] == z[i - 1] for i in joins)


def exact_posterior(documents, n_topics, variant):
    size = len(documents.words)
    switches = [(False, *x, False) for x in product([False, True], repeat=size - 1)]
    weights = {
        (z, x): exp(story_probability(documents, n_topics, variant, z, x))
        for z, x in product(product(range(n_topics), repeat=size), switches)
        if is_legal(documents, variant, z, x)
    }
    total = sum(weights.values())
    return {state: weight / total for state, weight in weights.items()}


def state_of(sampler):
    return tuple(sampler.chain.z.tolist()), tuple(sampler.chain.x.tolist())


def up_to_names(z, x):
    """The state with its topics numbered in order of appearance."""
    names = {}
    return tuple(names.setdefault(topic, len(names)) for topic in z), x


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    ("runs", "n_topics"),
    [([["abcd"], ["ab"]], 2), ([["ab", "ab"]], 9)],
    ids=["long phrases", "two rows of lanes"],
)
def test_the_chain_visits_states_as_often_as_the_exact_posterior_says(variant, runs, n_topics):
    documents = Documents.of(runs)
    exact, seen, topics, draws = Counter(), Counter(), Counter(), 20_000
    for state, chance in exact_posterior(documents, n_topics, variant).items():
        exact[up_to_names(*state)] += chance
    sampler = Sampler(documents, n_topics, variant=variant, priors=PRIORS, min_pair_count=1)
    for _ in range(draws):
        z, x = state_of(sampler.run(3))
        seen[up_to_names(z, x)] += 1
        topics[z[0]] += 1

    assert set(seen) <= set(exact)
    chi_squared = sum((seen[state] - draws * p) ** 2 / (draws * p) for state, p in exact.items())
    assert chi_squared < 1.3 * len(exact) + 5 * (2 * len(exact)) ** 0.5
    assert [topics[t] / draws for t in range(n_topics)] == pytest.approx(
        [1 / n_topics] * n_topics, abs=0.025
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.text("abcde", max_size=7), max_size=3), max_size=6),
    st.integers(1, 18),
    st.sampled_from(VARIANTS),
    st.integers(0, 4),
)
def test_the_counts_always_match_a_legal_state(runs, n_topics, variant, sweeps):
    documents = Documents.of(runs)
    sampler = Sampler(documents, n_topics, variant=variant, priors=PRIORS, min_pair_count=1)
    z, x = state_of(sampler.run(sweeps))
    assert is_legal(documents, variant, z, x)
    assert all(topic < n_topics for topic in z)
    expected = story_probability(documents, n_topics, variant, z, x)
    assert estimates.log_likelihood(sampler) == pytest.approx(expected)
    terms = sum(estimates.term_counts(sampler), Counter())
    assert sum(len(term.split()) * times for term, times in terms.items()) == len(z)


PHRASES = ["battery life", "optical zoom lens", "front desk", "tech support line"]


@pytest.fixture(scope="module")
def planted():
    """Four topics, each with 25 words and a phrase. A document is mostly about one of them."""
    random = np.random.default_rng(0)

    def run(topic):
        words = [f"t{topic}w{word}" for word in random.integers(25, size=2)]
        return words + PHRASES[topic].split() * (random.random() < 0.3)

    mixtures = random.dirichlet([0.1] * 4, size=300)
    return Documents.of([[run(t) for t in random.choice(4, size=8, p=mix)] for mix in mixtures])


def best_chain(documents, variant):
    """The likeliest of three, since one chain can settle with two topics in one."""
    chains = (
        Sampler(documents, 4, variant=variant, priors=Priors(alpha=0.1), seed=seed).run(300)
        for seed in range(3)
    )
    return max(chains, key=estimates.log_likelihood)


@pytest.mark.parametrize("variant", VARIANTS)
def test_planted_topics_are_recovered(planted, variant):
    sampler = best_chain(planted, variant)
    found = [
        {term[:2] for term in topic if term[1].isdigit()}
        for topic in estimates.top_terms(sampler, 20)
    ]
    assert sorted(map(sorted, found)) == [["t0"], ["t1"], ["t2"], ["t3"]]


def test_planted_phrases_lead_their_topics(planted):
    sampler = best_chain(planted, "ngram")
    topics = [list(topic) for topic in estimates.top_terms(sampler, 5)]
    assert sorted((terms[1][:2], terms[0]) for terms in topics) == [
        (f"t{topic}", phrase) for topic, phrase in enumerate(PHRASES)
    ]


@pytest.mark.parametrize(("variant", "words"), [("lda", 1), ("unigram", 1), ("bigram", 2)])
def test_a_variant_bounds_the_length_of_terms(planted, variant, words):
    topics = estimates.top_terms(Sampler(planted, 4, variant=variant).run(30))
    assert max(len(term.split()) for topic in topics for term in topic) == words


def test_the_four_estimates_describe_the_planted_phrase(planted):
    sampler = best_chain(planted, "ngram")
    battery, life = map(planted.vocabulary.index, ["battery", "life"])
    theta, phi = estimates.theta(sampler), estimates.phi(sampler)
    sigma, psi = estimates.sigma(sampler, battery), estimates.psi(sampler)
    for distribution in (theta, phi, sigma):
        assert distribution.sum(axis=1) == pytest.approx(1)
    topic = phi[:, battery].argmax()
    assert np.median(theta.max(axis=1)) > 0.8
    assert sigma[topic, life] > 0.95
    assert psi[topic, battery] > 0.95
    assert psi[topic, planted.vocabulary.index("t0w0")] < 0.3


def test_a_seed_fixes_the_chain_however_the_run_is_split(planted):
    whole = state_of(Sampler(planted, 10, seed=3).run(10))
    assert state_of(Sampler(planted, 10, seed=3).run(4).run(6)) == whole
    assert state_of(Sampler(planted, 10, seed=4).run(10)) != whole
