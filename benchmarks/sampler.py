"""Compare the Gibbs sampler's speed and likelihood with tomotopy's, on one core."""

import time
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import tomotopy
from common import arguments, read_rows
from scipy.special import gammaln

from aspectstream.models.discovery.corpus import Corpus
from aspectstream.models.papers.adm_lda.documents import Documents
from aspectstream.models.papers.adm_lda.sampler import Priors, Sampler
from aspectstream.models.tagger.tagger import Tagger

PRIORS = Priors(alpha=0.1, beta=0.01)
ROUND = 10


def tomotopy_model(documents: Documents, n_topics: int, seed: int) -> tomotopy.LDAModel:
    model = tomotopy.LDAModel(k=n_topics, alpha=PRIORS.alpha, eta=PRIORS.beta, seed=seed)
    model.optim_interval = 0  # Fixed priors, like ours.
    for start, end in pairwise(documents.starts):
        if start < end:
            model.add_doc([documents.vocabulary[word] for word in documents.words[start:end]])
    model.train(1, workers=1)
    return model


def likelihood_per_word(documents: Documents, topics: np.ndarray, n_topics: int) -> float:
    """Return LDA's log p(words, topics) a word, by one formula for both samplers."""

    def evidence(rows: np.ndarray, columns: np.ndarray, width: int, prior: float) -> float:
        counts = np.zeros((rows.max() + 1, width))
        np.add.at(counts, (rows, columns), 1)
        cells = gammaln(counts + prior) - gammaln(prior)
        sums = gammaln(counts.sum(axis=1) + width * prior) - gammaln(width * prior)
        return cells.sum() - sums.sum()

    lengths = np.diff(documents.starts)
    document = np.repeat(np.arange(len(lengths)), lengths)
    total = evidence(document, topics, n_topics, PRIORS.alpha)
    total += evidence(topics, documents.words, len(documents.vocabulary), PRIORS.beta)
    return total / len(topics)


def compare(documents: Documents, n_topics: int, sweeps: int, seed: int) -> str:
    peer = tomotopy_model(documents, n_topics, seed)
    lda = Sampler(documents, n_topics, variant="lda", priors=PRIORS, seed=seed).run(1)
    adm = Sampler(documents, n_topics, variant="ngram", priors=PRIORS, seed=seed).run(1)
    runs: list[Callable[[int], object]] = [lambda n: peer.train(n, workers=1), lda.run, adm.run]
    seconds, rounds = np.zeros(len(runs)), sweeps // ROUND
    for _ in range(rounds):  # In turns, so that a busy spell slows all three alike.
        for number, run in enumerate(runs):
            start = time.process_time()
            run(ROUND)
            seconds[number] += time.process_time() - start
    theirs, ours, phrases = rounds * ROUND * len(documents.words) / seconds / 1e6
    their_topics = np.concatenate([document.topics for document in peer.docs])
    fits = [likelihood_per_word(documents, z, n_topics) for z in (their_topics, lda.chain.z)]
    return (
        f"| {n_topics} | {theirs:.1f} | {ours:.1f} ({ours / theirs:.2f}× tomotopy) "
        f"| {phrases:.1f} ({phrases / ours:.2f}× LDA) | {fits[0]:.3f} | {fits[1]:.3f} |"
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sweeps", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    texts = [row["text"] for row in read_rows(given.data / "streams/womens-clothing.jsonl.gz")]
    documents = Documents.of_reviews(Corpus(texts, Tagger.load().read(texts))).without_rare(5)
    print(f"{len(documents.words):,} words, {len(documents.vocabulary):,} distinct", end="; ")
    print(f"tomotopy {tomotopy.__version__} ({tomotopy.isa}); millions of words a CPU second\n")
    print("| Topics | tomotopy | LDA | ADM-LDA | Likelihood: tomotopy | LDA |\n" + "|---" * 6 + "|")
    for n_topics in (20, 100):
        print(compare(documents, n_topics, given.sweeps, given.seed), flush=True)


if __name__ == "__main__":
    main()
