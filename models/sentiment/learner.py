"""Online maximum-entropy classification (AABSA's choice of classifier), on top of the tagger."""

from collections.abc import Callable, Iterable
from math import log
from typing import Any

from river.drift import ADWIN
from river.linear_model import SoftmaxRegression
from river.optim.base import Optimizer

from ..tagger.reading import POLARITIES
from .emotions import Cooccurrence
from .weights import (
    LEAST_CHANCE,
    ORIENTATION,
    TERM,
    Example,
    Weights,
    opinion_features,
    term_features,
)

_TAGGER = "tagger:"
_OPINION_RATE, _TERM_RATE, _ORIENTATION_RATE = 0.5, 0.05, 0.005
_COMMON = 100
"""A word in more reviews than this learns more slowly. People correct only the mistakes, so ten
corrections of "great" say little against the thousand uses of it that they let stand."""


class Learner:
    """A softmax regression that starts from `weights`. With none, it agrees with the tagger.

    >>> learner = Learner({}, Cooccurrence())
    >>> example = Example("bass", "filthy", tagger=(0.9, 0.05, 0.05), polarity="positive")
    >>> [learner.learn(example) for _ in range(6)]
    [False, False, False, False, True, True]
    """

    def __init__(self, weights: Weights, seen: Cooccurrence, language: str = "en") -> None:
        self.emotions = seen.emotions(language)
        self._language = language
        self._model = SoftmaxRegression(_PerFeatureDescent(lambda feature: _rate(feature, seen)))
        for column, polarity in enumerate(POLARITIES):
            self._model.weights[polarity][_TAGGER + polarity] = 1.0
            self._model.weights[polarity].update(
                {name: row[column] for name, row in weights.items()}
            )

    def learn(self, example: Example) -> bool:
        """Learn from one example, and say whether the model had it right beforehand."""
        features: dict[Any, float] = {
            _TAGGER + polarity: log(max(chance, LEAST_CHANCE))
            for polarity, chance in zip(POLARITIES, example.tagger, strict=True)
        }
        features |= term_features(example.term, self._language)
        features |= opinion_features(example.opinion, self.emotions, self._language)
        answer = self._model.predict_one(features)
        self._model.learn_one(features, example.polarity)
        return answer == example.polarity

    @property
    def weights(self) -> Weights:
        negative, neutral, positive = (self._model.weights[polarity] for polarity in POLARITIES)
        return {
            name: (negative[name], neutral[name], positive[name])
            for name in negative
            if not name.startswith(_TAGGER)
        }


def changes_in(outcomes: Iterable[bool]) -> list[int]:
    """Return the positions at which ADWIN finds that the share of right answers has changed.

    >>> len(changes_in([True] * 200)), len(changes_in([True] * 200 + [False] * 50))
    (0, 1)
    """
    detector = ADWIN(clock=8)
    found = []
    for position, right in enumerate(outcomes):
        detector.update(right)
        if detector.drift_detected:
            found.append(position)
    return found


def _rate(feature: str, seen: Cooccurrence) -> float:
    if feature.startswith(_TAGGER):
        return 0.0
    if feature == ORIENTATION:
        return _ORIENTATION_RATE
    rate = _TERM_RATE if feature.startswith(TERM) else _OPINION_RATE
    return rate * _COMMON / max(seen.reviews_with(feature.partition(":")[2]), _COMMON)


class _PerFeatureDescent(Optimizer):
    """Gradient descent with a rate for each feature. An example's opinion words share one step."""

    def __init__(self, rate: Callable[[str], float]) -> None:
        super().__init__(1.0)
        self.rate = rate

    def _step_with_dict(self, w: Any, g: Any) -> Any:
        rates = {feature: self.rate(feature) for feature in g}
        sharing = max(sum(rates.values()) / _OPINION_RATE, 1)
        for feature, gradient in g.items():
            w[feature] -= rates[feature] / sharing * gradient
        return w
