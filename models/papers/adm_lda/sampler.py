"""Fit ADM-LDA, or plain LDA, by Gibbs sampling. `estimates` reads the result."""

from dataclasses import astuple, dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from .documents import Documents
from .gibbs import NO_PAIR, Chain, Counts, Settings, sweep
from .simd import LANES

Variant = Literal["lda", "unigram", "bigram", "ngram"]
"""What a switch does: nothing, share a topic, or join up to two or three words into a phrase."""

_LONGEST: dict[Variant, int] = {"lda": 1, "unigram": 3, "bigram": 2, "ngram": 3}
_COLLOCATION = 10  # times more often than chance


@dataclass(frozen=True, slots=True)
class Priors:
    """On a document's topics, a topic's words, a word's followers, and the switch after a word."""

    alpha: float = 1.0
    beta: float = 0.01
    delta: float = 0.01
    tau: float = 0.1


PUBLISHED_PRIORS = Priors()


class Sampler:
    """A seeded Markov chain over the topic and the switch of every word.

    Two words may only form a phrase if they are neighbours at least `min_pair_count` times.

    >>> documents = Documents.of([[["battery", "life"], ["strap"]]] * 20)
    >>> Sampler(documents, 2, seed=1).run(50).chain.x[:3].tolist()
    [False, True, False]
    """

    def __init__(
        self,
        documents: Documents,
        n_topics: int,
        *,
        variant: Variant = "ngram",
        priors: Priors = PUBLISHED_PRIORS,
        min_pair_count: int = 3,
        seed: int = 0,
    ) -> None:
        self.documents, self.n_topics, self.priors = documents, n_topics, priors
        self._longest = _LONGEST[variant]
        self._bits = np.random.SFC64(seed)
        words, size = documents.words, len(documents.vocabulary)
        forms_phrases = variant in ("bigram", "ngram")

        # The chain is slow to find a phrase that no count speaks for yet, and quick to drop a bad
        # one. So it starts with collocations joined, and with neighbours in one topic.
        joinable = _joinable(documents, self._longest)
        pairs = np.where(joinable, 0, NO_PAIR).astype(np.int32)
        x = np.zeros(len(words) + 1, np.bool_)
        self.pair_words = np.zeros((0, 2), np.int64)
        if forms_phrases:
            pairs[joinable], self.pair_words = _number_pairs(documents, joinable, min_pair_count)
            x[:-1] = _collocations(words, pairs, self._longest)
        z = np.random.Generator(self._bits).integers(n_topics, size=len(words), dtype=np.uint32)
        z = z[np.cumsum(~joinable) - 1]

        def count(shape: tuple[int, ...], *indices: NDArray[np.integer]) -> Counts:
            counts = np.zeros((*shape, -(-n_topics // LANES) * LANES), np.float32)
            np.add.at(counts, indices, np.float32(1))
            return counts

        joined, lengths = x[:-1], np.diff(documents.starts)
        document = np.repeat(np.arange(len(lengths)), lengths)
        q = count(lengths.shape, document[~joined], z[~joined])
        n = count((size,), words[~joined], z[~joined])
        self.m = count((len(self.pair_words),), pairs[joined], z[joined]) if forms_phrases else None
        self.p = count((size, 2), words, x[1:].astype(int), z) if variant != "lda" else None
        self.chain = Chain(words, pairs, documents.starts, z, x, q, n, n.sum(axis=0))

    def run(self, sweeps: int) -> Self:
        """Advance the chain. Two short runs end where one long run would."""
        settings = self._settings()
        shape = (1 if self.p is None else 2, len(self.chain.words) // 2 + 1)
        for _ in range(sweeps):
            sweep(
                self.chain, self.m, self.p, settings, self._bits.random_raw(shape).view(np.uint32)
            )
        return self

    def _settings(self) -> Settings:
        alpha, beta, delta, tau = map(np.float32, astuple(self.priors))
        slots = np.arange(len(self.chain.totals))
        alphas = np.where(slots < self.n_topics, alpha, np.float32(0))
        # Rounding can, very rarely, land on the padding or past the end: those get a topic too.
        by_lane = np.append(slots.reshape(-1, LANES).T, 0).clip(max=self.n_topics - 1)
        scratch = np.zeros((3, len(slots)), np.float32)
        return Settings(alphas, beta, delta, tau, self._longest, by_lane.astype(np.uint32), scratch)


def _joinable(documents: Documents, longest: int) -> NDArray[np.bool_]:
    """Where a switch may be on. No phrase holds a word twice, which keeps its counts apart."""
    words = documents.words
    joinable = documents.follows & (longest > 1)
    same_run = documents.follows
    for gap in range(1, longest):
        joinable &= ~same_run | (words != np.roll(words, gap))
        same_run = same_run & np.roll(documents.follows, gap)
    return joinable


def _number_pairs(
    documents: Documents, joinable: NDArray[np.bool_], min_count: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The number of the pair that ends at each joinable word, and the two words of each pair."""
    words, size = documents.words.astype(np.int64), len(documents.vocabulary)
    keys = (np.roll(words, 1) * size + words)[joinable]
    distinct, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    common = counts >= min_count
    numbers = np.where(common, np.cumsum(common) - 1, NO_PAIR)
    return numbers[which], np.column_stack(np.divmod(distinct[common], size))


def _collocations(
    words: NDArray[np.uint32], pairs: NDArray[np.int32], longest: int
) -> NDArray[np.bool_]:
    """Switches that are on where two words meet far more often than by chance."""
    counts, place = np.bincount(words), np.arange(len(words))
    together = np.bincount(pairs - NO_PAIR)[pairs - NO_PAIR] * (pairs != NO_PAIR)
    on = together * len(words) > _COLLOCATION * counts[words] * counts[np.roll(words, 1)]
    place_in_phrase = place - np.maximum.accumulate(np.where(on, 0, place))
    return np.asarray(place_in_phrase % longest > 0)
