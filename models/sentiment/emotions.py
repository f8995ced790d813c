"""An emotion dictionary, grown from a few seed words by SO-PMI (equations 2 and 3 of RCM).

A word leans positive as far as it shares reviews with the positive seeds more than with the
negative ones. Each side's seeds are pooled, since a small shop sees few of them beside any word.
"""

from collections.abc import Iterable
from heapq import nlargest
from math import log

from msgspec import Struct

from ..languages import language_for
from .words import sentiment_words

CAPACITY = 8_000
"""The most words that are kept count of."""
_FEWEST_REVIEWS = 5
_SMOOTHING = 2.0
"""Reviews with the rarer side's seeds that every word is taken to have shared, by chance."""
_CLEAR_LEAN = 0.2
_FULL_LEAN = 1.5

Emotions = dict[str, float]
"""Each word's orientation, from -1 to 1."""


class Cooccurrence(Struct):
    """How often words share a review with the seeds.

    >>> seen = Cooccurrence()
    >>> seen.add(["Love the crisp sound", "Awful, muddy sound"] * 10)
    >>> {word: lean > 0 for word, lean in seen.emotions().items() if word.endswith(("p", "dy"))}
    {'crisp': True, 'muddy': False}
    """

    positive: int = 0
    negative: int = 0
    words: dict[str, list[int]] = {}
    """Reviews that hold the word: in all, with a positive seed, and with a negative one."""

    def add(self, texts: Iterable[str], language: str = "en") -> None:
        rules = language_for(language)
        for text in texts:
            words = sentiment_words(text, rules)
            positive = not rules.positive_words.isdisjoint(words)
            negative = not rules.negative_words.isdisjoint(words)
            self.positive += positive
            self.negative += negative
            for word in words:
                counts = self.words.setdefault(word, [0, 0, 0])
                counts[0] += 1
                counts[1] += positive
                counts[2] += negative
            if len(self.words) > CAPACITY:
                self._forget_rare_words()

    def reviews_with(self, word: str) -> int:
        return self.words[word][0] if word in self.words else 0

    def emotions(self, language: str = "en") -> Emotions:
        """Return the dictionary: the seed words, and the words that clearly lean to one side."""
        rules = language_for(language)
        grown = {
            word: round(max(-1, min(lean / _FULL_LEAN, 1)), 2)
            for word, (reviews, positive, negative) in self.words.items()
            if reviews >= _FEWEST_REVIEWS
            and abs(lean := self._so_pmi(positive, negative)) >= _CLEAR_LEAN
        }
        return (
            grown
            | dict.fromkeys(sorted(rules.positive_words), 1.0)
            | dict.fromkeys(sorted(rules.negative_words), -1.0)
        )

    def _so_pmi(self, positive: int, negative: int) -> float:
        """Return a word's PMI with the positive seeds less its PMI with the negative ones."""
        if not (rarer := min(self.positive, self.negative)):
            return 0.0
        chance = _SMOOTHING / rarer
        return log((positive / self.positive + chance) / (negative / self.negative + chance))

    def _forget_rare_words(self) -> None:
        # The newest come first, so that among equally rare words it is the old ones that go.
        newest_first = reversed(self.words.items())
        kept = {word for word, _ in nlargest(CAPACITY // 2, newest_first, lambda item: item[1][0])}
        self.words = {word: counts for word, counts in self.words.items() if word in kept}


def emotion_of(words: list[str], emotions: Emotions) -> float:
    """Return the mean orientation of those words that the dictionary holds, from -1 to 1."""
    known = [emotions[word] for word in words if word in emotions]
    return sum(known) / len(known) if known else 0.0
