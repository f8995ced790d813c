"""Name topics and find their sub-aspects (algorithms 3 to 5 of the topic-cleaning paper)."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats, unit
from ...discovery.corpus import Corpus
from ...discovery.vectors import WordVectors
from ...languages.by_script import is_content_word
from ..parser import Word, parse

Weights = Mapping[str, float]

_TOP_WORDS = 5
_TOP_SENTENCES = 100
_CANDIDATES = 1000


def label_topics(
    topics: Sequence[Weights],
    corpus: Corpus,
    vectors: WordVectors,
    by: Literal["topic", "head", "both"],
    pipeline: str | None = None,
) -> list[str]:
    """For each topic, the word nearest to the centre of its top words, its head words, or both.

    A topic does not take a word that an earlier one has.
    """
    centres = [_centre(topic, vectors) for topic in topics]
    if by != "topic":
        for number, best in enumerate(relevant_sentences(topics, corpus)):
            sentences = [corpus.sentences[sentence] for sentence in best]
            if heads := head_words(parse(sentences, pipeline, language=corpus.language)):
                centres[number] = _centre(heads, vectors) + (by == "both") * centres[number]
    candidates = corpus.vocabulary[:_CANDIDATES]
    # Cosine alone favours narrow words: "muffin" lies nearer than "breakfast" to breakfast's words.
    breadth = np.log1p([corpus.word_counts[word] for word in candidates])
    rows = vectors.embed(candidates) * breadth[:, None]
    labels: list[str] = []
    for topic, centre in zip(topics, centres, strict=True):
        scores = rows @ centre
        nearest = (candidates[row] for row in np.argsort(-scores, kind="stable") if scores[row] > 0)
        labels.append(next((word for word in nearest if word not in labels), next(iter(topic))))
    return labels


def relevant_sentences(
    topics: Sequence[Weights], corpus: Corpus, count: int = _TOP_SENTENCES
) -> list[list[int]]:
    """For each topic, the sentences whose words it explains best, beside the corpus as a whole."""
    shape = len(corpus.sentences), len(corpus.vocabulary)
    holds = csr_array((np.ones(len(corpus.words)), corpus.words, corpus.starts), shape, copy=True)
    holds.sum_duplicates()
    holds = holds.sign()
    usual = np.bincount(corpus.words, minlength=shape[1]) / max(len(corpus.words), 1)
    lengths = np.sqrt(np.diff(corpus.starts).clip(min=1))
    best = []
    for topic in topics:
        chances, total = np.zeros(shape[1]), sum(topic.values())
        for term, weight in topic.items():
            chances[[corpus.word_ids[w] for w in term.split() if w in corpus.word_ids]] += (
                weight / total
            )
        scores = holds @ np.log1p(chances / usual) / lengths
        top = np.argsort(-scores, kind="stable")[:count]
        best.append(top[scores[top] > 0].tolist())
    return best


def head_words(sentences: Iterable[Sequence[Word]]) -> dict[str, int]:
    """The nouns that govern another word, with the number of times, commonest first."""
    counts: Counter[str] = Counter()
    for words in sentences:
        governors = sorted({word.head for place, word in enumerate(words) if word.head != place})
        nouns = (words[place].form for place in governors if words[place].is_noun)
        counts.update(noun for noun in nouns if noun and is_content_word(noun))
    return dict(counts.most_common())


def sub_aspects(
    label: str, terms: Sequence[str], vectors: WordVectors, count: int = 3
) -> dict[str, list[str]]:
    """The terms nearest to a topic's label, each with the terms that are nearest to it."""
    terms = [term for term in terms if term != label]
    rows, [centre] = vectors.embed(terms), vectors.embed([label])
    to_label = rows @ centre
    chosen = [row for row in np.argsort(-to_label, kind="stable")[:count] if to_label[row] > 0]
    families = {terms[row]: [terms[row]] for row in chosen}
    for row, cosines in enumerate(rows @ rows[chosen].T):
        if chosen and row not in chosen and cosines.max() > to_label[row]:
            families[terms[chosen[cosines.argmax()]]].append(terms[row])
    return families


def _centre(words: Weights, vectors: WordVectors) -> Floats:
    top = sorted(words, key=lambda word: -words[word])[:_TOP_WORDS]
    return unit(np.array([words[word] for word in top], np.float32) @ vectors.embed(top))
