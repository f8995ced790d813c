"""What a sampler's present state says: the paper's four estimates, and each topic's terms."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from ...arrays import Doubles
from .sampler import Sampler


def theta(sampler: Sampler) -> Doubles:
    """Equation 6: each document's share of each topic, (documents, topics)."""
    return _shares(sampler.chain.q[:, : sampler.n_topics], sampler.priors.alpha)


def phi(sampler: Sampler) -> Doubles:
    """Equation 7: each topic's chance of each word, (topics, words)."""
    return _shares(sampler.chain.n[:, : sampler.n_topics].T, sampler.priors.beta)


def sigma(sampler: Sampler, word: int) -> Doubles:
    """Equation 8: each topic's chance of each word being joined to `word`, (topics, words)."""
    counts = np.zeros((sampler.n_topics, len(sampler.documents.vocabulary)), np.float32)
    if sampler.m is not None:
        rows = sampler.pair_words[:, 0] == word
        counts[:, sampler.pair_words[rows, 1]] = sampler.m[rows, : sampler.n_topics].T
    return _shares(counts, sampler.priors.delta)


def psi(sampler: Sampler) -> Doubles:
    """Equation 9: each topic's chance that the switch after each word is on, (topics, words)."""
    if sampler.p is None:
        return np.zeros_like(phi(sampler))
    counts = sampler.p[:, :, : sampler.n_topics].transpose(2, 0, 1)
    return _shares(counts, sampler.priors.tau)[:, :, 1]


def log_likelihood(sampler: Sampler) -> float:
    """The log of the joint probability of all words, topics and switches."""
    chain, priors, topics = sampler.chain, sampler.priors, sampler.n_topics
    size = len(sampler.documents.vocabulary)
    total = _evidence(chain.q, chain.q.sum(axis=1), priors.alpha, topics)
    total += _evidence(chain.n, chain.totals, priors.beta, size)
    if sampler.p is not None:
        total += _evidence(sampler.p, sampler.p.sum(axis=1), priors.tau, 2)
        if sampler.m is not None:
            total += _evidence(sampler.m, sampler.p[:, 1], priors.delta, size)
    return total


def term_counts(sampler: Sampler) -> list[Counter[str]]:
    """How often each topic holds each word or, where the variant forms them, each phrase."""
    words, z, vocabulary = sampler.chain.words, sampler.chain.z, sampler.documents.vocabulary
    joined = sampler.chain.x & (sampler.m is not None)
    counts: list[Counter[str]] = [Counter() for _ in range(sampler.n_topics)]

    alone = ~joined[:-1] & ~joined[1:]
    keys = z[alone].astype(np.int64) * len(vocabulary) + words[alone]
    distinct, times = np.unique(keys, return_counts=True)
    for key, count in zip(distinct.tolist(), times.tolist(), strict=True):
        topic, word = divmod(key, len(vocabulary))
        counts[topic][vocabulary[word]] = count

    edges = np.flatnonzero(np.diff(joined)).reshape(-1, 2)
    for first, last in edges.tolist():
        phrase = " ".join(vocabulary[word] for word in words[first : last + 1].tolist())
        counts[z[first]][phrase] += 1
    return counts


def top_terms(sampler: Sampler, count: int = 50) -> list[dict[str, float]]:
    """Each topic's commonest words and phrases, with their shares of it."""
    topics = []
    for terms in term_counts(sampler):
        total = terms.total()
        topics.append({term: times / total for term, times in terms.most_common(count)})
    return topics


def _shares(counts: NDArray[np.float32], prior: float) -> Doubles:
    smoothed = counts.astype(np.float64) + prior
    return np.asarray(smoothed / smoothed.sum(axis=-1, keepdims=True))


def _evidence(
    counts: NDArray[np.float32], totals: NDArray[np.float32], prior: float, outcomes: int
) -> float:
    """The log probability of draws from multinomials that have a symmetric Dirichlet prior."""

    def rising(values: NDArray[np.float32], base: float) -> float:
        return float((gammaln(values[values > 0].astype(np.float64) + base) - gammaln(base)).sum())

    return rising(counts, prior) - rising(totals, prior * outcomes)
