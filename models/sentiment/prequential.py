"""Evaluate the learner prequentially, to decide whether its weights may replace the live ones."""

from collections.abc import Sequence
from math import sqrt

from msgspec import Struct

from .emotions import Cooccurrence
from .weights import Adjuster, Example, Weights, correctness

_RECENT = 1000
_TRIAL = 200


class PrequentialState(Struct):
    """The learner's weights and record so far. Each example is scored before it is learnt from."""

    weights: Weights = {}
    scored: int = 0
    right: int = 0
    recent: list[bool] = []
    drifts: int = 0
    """How often the share of right answers has changed."""
    trial: list[int] = []
    """For each example since the weights last passed: 1 if only they were right, -1 if only the
    live ones were, and otherwise 0."""

    def update(self, examples: Sequence[Example], seen: Cooccurrence, live: Adjuster) -> bool:
        """Learn the examples past those already `scored`, and say whether the weights pass.

        Where they and the `live` ones disagreed on examples not yet learnt, they must lead by a
        standard error, which catches noise. And they must now get as many of all the examples
        right, which catches forgetting.
        """
        from .learner import Learner, changes_in  # river takes seconds to import.

        learner = Learner(self.weights, seen, live.language)
        before = correctness(live, examples)
        unseen = [learner.learn(example) for example in examples[self.scored :]]
        gains = [ours - theirs for ours, theirs in zip(unseen, before[self.scored :], strict=True)]
        self.weights = learner.weights
        self.scored += len(unseen)
        self.right += sum(unseen)
        self.drifts += sum(at >= len(self.recent) for at in changes_in(self.recent + unseen))
        self.recent = (self.recent + unseen)[-_RECENT:]
        self.trial = (self.trial + gains)[-max(_TRIAL, len(gains)) :]

        after = correctness(Adjuster(self.weights, learner.emotions, live.language), examples)
        disagreements = sum(map(abs, self.trial))
        passed = sum(self.trial) >= sqrt(disagreements) and sum(after) >= sum(before)
        if passed:
            self.trial = []
        return passed
