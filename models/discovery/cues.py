"""The topic model's job: the words around an aspect that the tagger does not mark as terms."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from ..arrays import Floats
from ..papers.adm_lda.documents import Documents
from ..papers.adm_lda.estimates import top_terms
from ..papers.adm_lda.sampler import Priors, Sampler
from ..papers.topic_cleaning.cleaning import Topic, clean_topics, neighbour_cosine
from .corpus import Corpus
from .space import TermSpace

_TOPICS = 40
_SWEEPS = 60
_TOP_TERMS = 40
_PURITY = 0.6
_CLOSE = 0.35


def sentence_topics(corpus: Corpus, seed: int) -> list[Topic]:
    """ADM-LDA's topics, of words and phrases. A sentence seldom has more than one."""
    documents = Documents.of_sentences(corpus).without_rare(3)
    sampler = Sampler(documents, _TOPICS, priors=Priors(alpha=0.1), seed=seed)
    return top_terms(sampler.run(_SWEEPS), _TOP_TERMS)


def cleaned(topics: list[Topic], corpus: Corpus, space: TermSpace) -> list[Topic]:
    """Topics with one meaning each, and no stray words."""
    return clean_topics(topics, space, neighbour_cosine(corpus.vocabulary[:300], space)).topics


def topic_words(
    topics: list[Topic], homes: Mapping[str, int], centres: Floats, space: TermSpace
) -> dict[str, int]:
    """Where a topic's known words are mostly one aspect's, its other words point there too."""
    pointers: dict[str, int] = {}
    for topic in topics:
        votes = np.zeros(len(centres))
        for word in filter(homes.__contains__, topic):
            votes[homes[word]] += topic[word]
        aspect = int(votes.argmax())
        if votes[aspect] > _PURITY * votes.sum():
            words = [word for word in topic if homes.get(word, aspect) == aspect]
            close = space.embed(words) @ centres[aspect] >= _CLOSE
            pointers |= dict.fromkeys(compress(words, close), aspect)
    return pointers
