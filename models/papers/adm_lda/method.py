"""The methods `lda` and `adm-lda`, as their papers describe them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from math import isqrt

import numpy as np

from ...discovery.corpus import Corpus
from ...discovery.options import BuildOptions
from ...discovery.themes import Theme
from ...discovery.vectors import Centred, WordVectors, word_vectors
from ..topic_cleaning.labels import label_topics, sub_aspects
from .documents import Documents
from .estimates import term_counts
from .sampler import PUBLISHED_PRIORS, Priors, Sampler, Variant

COMMON_WORDS = 1000
MIN_COUNT = 3
MOST_TERMS = 5000
TOP_TERMS = 50
_SWEEPS = range(200, 1001)
_MOST_DRAWS = 600_000_000
"""A large corpus gets fewer than the paper's thousand sweeps, to keep to about this many draws."""


def lda(corpus: Corpus, options: BuildOptions) -> list[Theme]:
    """Make a theme of each topic of LDA. Each word goes to the topic that holds it most often."""
    return _topic_themes(corpus, options, "lda")


def adm_lda(corpus: Corpus, options: BuildOptions) -> list[Theme]:
    """Make a theme of each topic of ADM-LDA, whose topics hold phrases as well as words."""
    return _topic_themes(corpus, options, options.variant)


def topic_limit(documents: Documents, options: BuildOptions) -> int:
    """Limit the topics to what the corpus can support: 8 for 6,400 words, and 25 for 62,500."""
    return min(options.max_aspects, max(isqrt(len(documents.words)) // 10, 2))


def fit_topics(
    documents: Documents, n_topics: int, variant: Variant, priors: Priors, seed: int
) -> Sampler:
    sweeps = int(np.clip(_MOST_DRAWS // max(len(documents.words), 1), _SWEEPS[0], _SWEEPS[-1]))
    return Sampler(documents, n_topics, variant=variant, priors=priors, seed=seed).run(sweeps)


def _topic_themes(corpus: Corpus, options: BuildOptions, variant: Variant) -> list[Theme]:
    documents = Documents.of_reviews(corpus).without_rare(MIN_COUNT)
    sampler = fit_topics(
        documents, topic_limit(documents, options), variant, PUBLISHED_PRIORS, options.seed
    )
    topics = _own_terms(term_counts(sampler))
    if options.labels is None:
        return [Theme(next(iter(topic)), list(topic)) for topic in topics]
    vectors = Centred(word_vectors(corpus, options), corpus.vocabulary[:COMMON_WORDS])
    labels = label_topics(topics, corpus, vectors, options.labels, options.spacy_pipeline)
    return labelled_themes(topics, labels, vectors)


def _own_terms(counts: Sequence[Counter[str]]) -> list[dict[str, int]]:
    """Keep each of the commoner terms only in the topic that holds it most."""
    totals: Counter[str] = sum(counts, Counter())
    owned: list[Counter[str]] = [Counter() for _ in counts]
    for term, total in totals.most_common(MOST_TERMS):
        if total >= MIN_COUNT:
            times = [topic[term] for topic in counts]
            owned[times.index(max(times))][term] = max(times)
    return [dict(topic.most_common()) for topic in owned if topic]


def labelled_themes(
    topics: Sequence[Mapping[str, float]], labels: Sequence[str], vectors: WordVectors
) -> list[Theme]:
    themes = []
    for topic, label in zip(topics, labels, strict=True):
        subs = sub_aspects(label, list(islice(topic, TOP_TERMS)), vectors)
        themes.append(Theme(label, list(topic), [Theme(*sub) for sub in subs.items()]))
    return themes
