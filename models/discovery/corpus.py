"""The texts that a lexicon is learnt from, as sentences, words and terms for every method."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain, pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ..languages import language_for
from ..languages.east_asian import is_east_asian, split_words, without_particle
from ..lexicon.forms import normal_form, plain_text, singular
from ..tagger.reading import Finding, Reading
from .options import TooFewReviews

Ints = NDArray[np.int32]
_TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)*|[^\w\s-]")
MIN_REVIEWS = 30
_FEWEST_TERMS = 8
_FEWEST_FOR_DICTIONARY = 3


class Occurrence(Struct, gc=False):
    """A finding, with its words in normal form."""

    term: str
    """Empty if the finding is implicit."""
    opinion: str
    """Empty if it has none."""
    sentence: int
    finding: Finding


class Corpus:
    """Texts and the tagger's readings of them. Each other view is computed when first used.

    >>> corpus = Corpus(["The straps dig in. Wide straps!"], [Reading([], [(0, 18), (19, 31)], 0)])
    >>> corpus.content
    [['strap', 'dig'], ['wide', 'strap']]
    >>> corpus.vocabulary, corpus.words.tolist(), corpus.starts.tolist()
    (['strap', 'dig', 'wide'], [0, 1, 2, 0], [0, 2, 4])
    """

    def __init__(
        self, texts: Sequence[str], readings: Sequence[Reading], language: str = "en"
    ) -> None:
        self.texts = texts
        self.readings = readings
        self.language = language
        self.rules = language_for(language)

    @cached_property
    def sentences(self) -> list[str]:
        """Every sentence, as it was written."""
        return [
            text[start:end]
            for text, reading in zip(self.texts, self.readings, strict=True)
            for start, end in reading.sentences
        ]

    @cached_property
    def text_of_sentence(self) -> Ints:
        lengths = np.array([len(reading.sentences) for reading in self.readings], np.int32)
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    @cached_property
    def tokens(self) -> list[list[str]]:
        """Each sentence's words in normal form, with its stop words and punctuation."""
        runs = [list(map(singular, _TOKEN.findall(plain_text(s)))) for s in self.sentences]
        if not self.rules.joins_words:
            return runs
        # What the tagger has found serves as the dictionary, so no segmenter is needed.
        known = _dictionary(self.mentions)
        split = cache(lambda run: list(split_words(run, known)) if is_east_asian(run) else [run])
        return [[word for run in sentence for word in split(run)] for sentence in runs]

    @cached_property
    def word_counts(self) -> dict[str, int]:
        """The content words, commonest first."""
        counts = Counter(chain.from_iterable(self.tokens))
        return {
            word: count for word, count in counts.most_common() if self.rules.is_content_word(word)
        }

    @cached_property
    def vocabulary(self) -> list[str]:
        """The content words, commonest first: `words < n` selects the n commonest."""
        return list(self.word_counts)

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary)}

    @cached_property
    def content(self) -> list[list[str]]:
        """Each sentence's content words."""
        known = self.word_ids
        return [[word for word in sentence if word in known] for sentence in self.tokens]

    @cached_property
    def words(self) -> Ints:
        """The ids of all content words, one sentence after another."""
        return np.fromiter(map(self.word_ids.get, chain.from_iterable(self.content)), np.int32)

    @cached_property
    def starts(self) -> Ints:
        """Sentence `s` is `words[starts[s]:starts[s + 1]]`."""
        return np.cumsum([0, *map(len, self.content)], dtype=np.int32)

    @cached_property
    def adjacent(self) -> NDArray[np.bool_]:
        """For each of `words`, whether it follows the one before with nothing in between."""
        known = self.word_ids
        pairs = (pairwise(["", *sentence]) for sentence in self.tokens)
        flags = (before in known for before, word in chain.from_iterable(pairs) if word in known)
        return np.fromiter(flags, np.bool_)

    @cached_property
    def findings(self) -> list[Occurrence]:
        form = cache(normal_form)
        mentions = []
        first = 0
        for reading in self.readings:
            numbers = {span: first + i for i, span in enumerate(reading.sentences)}
            first += len(reading.sentences)
            for found in reading.findings:
                term = "" if found.implicit else form(found.term)
                opinion = form(found.opinion or "")
                mentions.append(Occurrence(term, opinion, numbers[found.sentence], found))
        return mentions

    @cached_property
    def mentions(self) -> list[Occurrence]:
        """The findings that have a term or opinion words."""
        return [each for each in self.findings if each.term or each.opinion]

    @cached_property
    def term_counts(self) -> dict[str, int]:
        """The tagger's terms in normal form, commonest first."""
        return dict(Counter(m.term for m in self.mentions if m.term).most_common())


def _dictionary(mentions: list[Occurrence]) -> set[str]:
    """Collect the common words of terms and opinions, except opinions that begin with a term."""
    terms = Counter(word for mention in mentions for word in mention.term.split())
    opinions = Counter(
        word for mention in mentions for word in map(without_particle, mention.opinion.split())
    )
    nouns = {word for word, count in terms.items() if count >= _FEWEST_FOR_DICTIONARY}
    common = (word for word, count in opinions.items() if count >= _FEWEST_FOR_DICTIONARY)
    return nouns | {word for word in common if next(split_words(word, nouns)) not in nouns}


def require_min_corpus(corpus: Corpus, category: str) -> None:
    """Raise `TooFewReviews` unless the corpus says enough to learn aspects from."""
    pairs = zip(corpus.texts, corpus.readings, strict=True)
    distinct = len({text for text, reading in pairs if reading.findings})
    if distinct < MIN_REVIEWS or len(corpus.term_counts) < _FEWEST_TERMS:
        raise TooFewReviews(
            f"Too few reviews of {category!r} to learn its aspects. That takes {MIN_REVIEWS} "
            f"different texts (it has {distinct}) that name {_FEWEST_TERMS} terms between them "
            f"(they name {len(corpus.term_counts)})."
        )
