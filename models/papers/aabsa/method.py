"""The method `aabsa`, as its paper describes it."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from ...arrays import Floats
from ...discovery.corpus import Corpus
from ...discovery.encoder import load_encoder
from ...discovery.options import BuildOptions
from ...discovery.themes import Theme
from ...discovery.vectors import Centred, word_vectors
from ..parser import parse, sample_sentences
from .clustering import cluster, informative_clauses, nouns
from .hierarchy import centre_words, hyponyms, merge_overlaps

_SENTENCES = 8000
_CLAUSES = 6000
_NOUNS = 1000
_NETWORK_NOUNS = 250
"""Rarer nouns would crowd the network: skip-gram puts them all close together."""
_CLUSTER_COUNTS = (6, 8, 10, 12, 15, 20, 25, 30, 40)
_LARGEST_CLUSTERS = 10
_WORDS_A_CLUSTER = 2
_CLOSE_WORDS = 10


def aabsa(corpus: Corpus, options: BuildOptions) -> list[Theme]:
    """Make themes of the centre words of clusters of clauses, with hyponyms chosen by PageRank."""
    sample = sample_sentences(corpus, _SENTENCES, options.seed)
    parsed = parse(sample, options.spacy_pipeline, language=corpus.language, heads=False)
    clauses = [clause for sentence in parsed for clause in informative_clauses(sentence)]
    counts = Counter(noun for clause in clauses for noun in nouns(clause))
    vocabulary = [noun for noun, count in counts.most_common(_NOUNS) if count > 1]
    if not vocabulary:
        return []

    clauses, known = clauses[:_CLAUSES], set(vocabulary)
    texts = [" ".join(word.form for word in clause) for clause in clauses]
    words = [[noun for noun in nouns(clause) if noun in known] for clause in clauses]
    hypernyms = _hypernyms(words, load_encoder(options.encoder).embed(texts), options)

    vectors = Centred(word_vectors(corpus, options), vocabulary).embed(vocabulary)
    rows = [row for row, noun in enumerate(vocabulary) if row < _NETWORK_NOUNS or noun in hypernyms]
    network = [vocabulary[row] for row in rows]
    families = merge_overlaps({word: hyponyms(word, network, vectors[rows]) for word in hypernyms})
    close = _closest_words(
        [*families, *(w for ws in families.values() for w in ws)], vocabulary, vectors
    )
    return [
        Theme(
            hypernym,
            [hypernym, *below, *close[hypernym]],
            [Theme(hyponym, [hyponym, *close[hyponym]]) for hyponym in below],
        )
        for hypernym, below in families.items()
    ]


def _hypernyms(words: Sequence[list[str]], vectors: Floats, options: BuildOptions) -> list[str]:
    """The two centre words of each of the largest clusters, most important first."""
    labels = cluster(vectors, _CLUSTER_COUNTS, options.seed)
    importance: dict[str, float] = {}
    largest = max(_LARGEST_CLUSTERS, options.max_aspects // _WORDS_A_CLUSTER)
    for label, _ in Counter(labels.tolist()).most_common(largest):
        rows = np.flatnonzero(labels == label)
        ranked = centre_words([words[row] for row in rows.tolist()], vectors[rows]).items()
        fresh = ((word, weight) for word, weight in ranked if word not in importance)
        importance.update(list(islice(fresh, _WORDS_A_CLUSTER)))
    return sorted(importance, key=lambda word: -importance[word])


def _closest_words(placed: list[str], words: list[str], vectors: Floats) -> dict[str, list[str]]:
    """Step 7: each word of the hierarchy also matches the words that are closest to it."""
    close: dict[str, list[str]] = {word: [] for word in placed}
    if placed:
        cosines = vectors @ vectors[[words.index(word) for word in placed]].T
        for row in np.argsort(-cosines.max(axis=1), kind="stable"):
            if words[row] not in close and cosines[row].max() > 0:
                close[placed[cosines[row].argmax()]].append(words[row])
    return {word: others[:_CLOSE_WORDS] for word, others in close.items()}
