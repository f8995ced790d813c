"""The topic model's job: the words around an aspect that the tagger does not mark as terms."""

from collections import Counter
from collections.abc import Mapping

from ..arrays import Floats
from ..topics.cleaning import clean_topics, neighbour_cosine
from ..topics.documents import Documents
from ..topics.estimates import top_terms
from ..topics.sampler import Priors, Sampler
from .corpus import Corpus
from .familiar import GENERIC_OPINIONS
from .space import TermSpace

_TOPICS = 40
_SWEEPS = 60
_TOP_TERMS = 40
_PURITY = 0.6
_CLOSE = 0.35


def sentence_topics(corpus: Corpus, seed: int) -> list[dict[str, float]]:
    """ADM-LDA's topics, of words and phrases. A sentence seldom has more than one."""
    documents = Documents.of_sentences(corpus).without_rare(3)
    sampler = Sampler(documents, _TOPICS, priors=Priors(alpha=0.1), seed=seed)
    return top_terms(sampler.run(_SWEEPS), _TOP_TERMS)


def cleaned(
    topics: list[dict[str, float]], corpus: Corpus, space: TermSpace
) -> list[dict[str, float]]:
    """Topics with one meaning each, and no stray words."""
    return clean_topics(topics, space, neighbour_cosine(corpus.vocabulary[:300], space)).topics


def topic_words(
    topics: list[dict[str, float]], homes: Mapping[str, int], centres: Floats, space: TermSpace
) -> dict[str, int]:
    """Where a topic's known words are mostly one aspect's, its other words point there too."""
    pointers: dict[str, int] = {}
    for topic in topics:
        votes: Counter[int] = Counter()
        for word, share in topic.items():
            if word in homes:
                votes.update({homes[word]: share})
        for aspect, vote in votes.most_common(1):
            if vote >= _PURITY * votes.total():
                words = [
                    word
                    for word in topic
                    if word not in GENERIC_OPINIONS and homes.get(word, aspect) == aspect
                ]
                close = space.embed(words) @ centres[aspect] >= _CLOSE
                pointers |= {word: aspect for word, near in zip(words, close, strict=True) if near}
    return pointers
