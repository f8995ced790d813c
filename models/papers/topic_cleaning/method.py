"""The method `clean-topics`, as its paper describes it."""

from collections.abc import Sequence

from ...discovery.corpus import Corpus
from ...discovery.options import BuildOptions
from ...discovery.themes import Theme
from ...discovery.vectors import Centred, WordVectors, word_vectors
from ..adm_lda.documents import Documents
from ..adm_lda.estimates import top_terms
from ..adm_lda.method import (
    COMMON_WORDS,
    MIN_COUNT,
    MOST_TERMS,
    TOP_TERMS,
    fit_topics,
    labelled_themes,
    topic_limit,
)
from .cleaning import Cleaned, Topic, clean_topics, neighbour_cosine
from .labels import label_topics
from .search import choose_settings


def cleaned_lda(corpus: Corpus, options: BuildOptions) -> list[Theme]:
    """Fit LDA at its most coherent settings, and make a theme of each cleaned, labelled topic."""
    common = corpus.vocabulary[:COMMON_WORDS]
    vectors = Centred(word_vectors(corpus, options), common)
    near = neighbour_cosine(common, vectors)
    _, cleaned = raw_and_clean_topics(corpus, options, vectors, near)
    topics = cleaned.topics
    labels = label_topics(topics, corpus, vectors, options.labels or "head", options.spacy_pipeline)
    themes = labelled_themes(topics, labels, vectors)
    _add_neighbours(themes, corpus.vocabulary[:MOST_TERMS], vectors, near)
    return themes


def raw_and_clean_topics(
    corpus: Corpus, options: BuildOptions, vectors: WordVectors, near: float
) -> tuple[list[Topic], Cleaned]:
    documents = Documents.of_reviews(corpus).without_rare(MIN_COUNT)
    n_topics, priors = choose_settings(
        documents, vectors, most_topics=topic_limit(documents, options), seed=options.seed
    )
    raw = top_terms(fit_topics(documents, n_topics, "lda", priors, options.seed), TOP_TERMS)
    return raw, clean_topics(raw, vectors, near)


def _add_neighbours(
    themes: Sequence[Theme], words: Sequence[str], vectors: WordVectors, near: float
) -> None:
    """Add each other word to the theme of its nearest term, if that is within DBSCAN's radius."""
    homes = {term: theme for theme in reversed(themes) for term in theme.terms}
    members, others = list(homes), [word for word in words if word not in homes]
    if members:
        cosines = vectors.embed(others) @ vectors.embed(members).T
        for word, row in zip(others, cosines, strict=True):
            if row.max() >= near:
                homes[members[row.argmax()]].terms.append(word)
