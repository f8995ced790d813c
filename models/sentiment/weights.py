"""A category's maximum-entropy weights, applied on top of the tagger. Learning is in `learner`.

A polarity's logit is the tagger's own plus the weights of the finding's features, so with no
weights nothing changes.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Self

import numpy as np
from msgspec import Struct

from ..languages import language_for
from ..lexicon.forms import normal_form
from ..tagger.reading import POLARITIES, Finding, Polarity, Reading
from .emotions import Emotions, emotion_of
from .words import sentiment_words

Triple = tuple[float, float, float]
"""A value for each of negative, neutral and positive."""
Weights = dict[str, Triple]
"""By feature: "term:bass", "opinion:filthy" or "orientation"."""
TERM, OPINION, ORIENTATION = "term:", "opinion:", "orientation"

_NEARBY_CHARACTERS = 40
LEAST_CHANCE = 0.002
"""However sure the tagger is, a few corrections can outweigh it."""
_DICTIONARY_SHARE = 0.2
_CACHE_SIZE = 1 << 15
_NOTHING = (0.0, 0.0, 0.0)


def chances_of(finding: Finding) -> Triple:
    """Recover the chance of each polarity from a finding's polarity, confidence and score.

    >>> found = Finding(0, 3, "zip", None, False, "negative", -0.625, 0.75, 0, (0, 3))
    >>> chances_of(found)
    (0.75, 0.125, 0.125)
    """
    sure, score = finding.confidence, finding.score
    neutral = sure if finding.polarity == "neutral" else 1 - 2 * sure + abs(score)
    return (1 - neutral - score) / 2, neutral, (1 - neutral + score) / 2


def opinion_of(finding: Finding, text: str) -> str:
    """Return a finding's opinion words or, if the tagger saw none, the words around the term."""
    if finding.opinion:
        return finding.opinion
    first, last = finding.sentence
    start, end = finding.start, finding.end
    return text[max(first, start - _NEARBY_CHARACTERS) : min(last, end + _NEARBY_CHARACTERS)]


def term_features(term: str, language: str) -> dict[str, float]:
    return {TERM + normal_form(term, language_for(language).singular): 1.0}


def opinion_features(opinion: str, emotions: Emotions, language: str) -> dict[str, float]:
    words = sentiment_words(opinion, language_for(language))
    return {OPINION + word: 1.0 for word in words} | {ORIENTATION: emotion_of(words, emotions)}


class Adjuster:
    """Applies one frozen set of weights, with the dictionary that they were learnt beside."""

    def __init__(self, weights: Weights, emotions: Emotions, language: str = "en") -> None:
        self.language = language
        self._weights = weights
        self._emotions = emotions
        self._by_term = lru_cache(_CACHE_SIZE)(
            lambda term: self._sum(term_features(term, language))
        )
        self._by_opinion = lru_cache(_CACHE_SIZE)(self._read_opinion)

    def chances(
        self, tagger: Sequence[Triple], terms: Sequence[str], opinions: Sequence[str]
    ) -> np.ndarray:
        """Return each finding's chances of being negative, neutral and positive."""
        shifts = _rows(map(self._by_term, terms))
        shifts += _rows(shift for shift, _ in map(self._by_opinion, opinions))
        odds = _rows(tagger).clip(LEAST_CHANCE) * np.exp(shifts - shifts.max(1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def adjust(self, readings: Iterable[tuple[Reading, str]]) -> None:
        """Rescore each text's findings in place, and move the text's own score with them."""
        found = [(each, reading, text) for reading, text in readings for each in reading.findings]
        if not found:
            return
        chances = self.chances(
            [chances_of(finding) for finding, _, _ in found],
            [finding.term for finding, _, _ in found],
            [opinion_of(finding, text) for finding, _, text in found],
        )
        for (finding, reading, _), best, score, confidence in zip(
            found,
            chances.argmax(axis=1).tolist(),
            ((chances[:, 2] - chances[:, 0]).round(3) + 0.0).tolist(),
            chances.max(axis=1).round(3).tolist(),
            strict=True,
        ):
            if POLARITIES[best] != finding.polarity:
                parts = max(len(reading.findings), len(reading.sentences))
                reading.score = max(-1, min(reading.score + (score - finding.score) / parts, 1))
            finding.polarity, finding.score, finding.confidence = (
                POLARITIES[best],
                score,
                confidence,
            )

    def refine(self, tone: float, findings: Sequence[Finding]) -> float:
        """Move a review's tone a little toward the emotion dictionary's score of its opinions."""
        leans = [
            lean
            for each in findings
            if each.opinion and (lean := self._by_opinion(each.opinion)[1])
        ]
        return tone + _DICTIONARY_SHARE * (sum(leans) / len(leans) - tone) if leans else tone

    def _read_opinion(self, opinion: str) -> tuple[Triple, float]:
        features = opinion_features(opinion, self._emotions, self.language)
        return self._sum(features), features[ORIENTATION]

    def _sum(self, features: dict[str, float]) -> Triple:
        negative = neutral = positive = 0.0
        for feature, value in features.items():
            against, level, toward = self._weights.get(feature, _NOTHING)
            negative += value * against
            neutral += value * level
            positive += value * toward
        return negative, neutral, positive


def _rows(triples: Iterable[Triple]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(triples), float).reshape(-1, 3)


class Example(Struct, frozen=True):
    """The training example that one correction of a polarity gives."""

    term: str
    opinion: str
    tagger: Triple
    """The tagger's own chances, before any weights."""
    polarity: Polarity
    """The right answer."""

    @classmethod
    def of(cls, finding: Finding, text: str, polarity: Polarity) -> Self:
        return cls(finding.term, opinion_of(finding, text), chances_of(finding), polarity)


def correctness(adjuster: Adjuster, examples: Sequence[Example]) -> list[bool]:
    """Say, for each example, whether these weights get it right."""
    if not examples:
        return []
    chances = adjuster.chances(
        [example.tagger for example in examples],
        [example.term for example in examples],
        [example.opinion for example in examples],
    )
    answers = zip(chances.argmax(axis=1), examples, strict=True)
    return [POLARITIES[answer] == example.polarity for answer, example in answers]
