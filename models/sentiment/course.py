"""The learner's progress through a shelf's lessons, and whether its weights may go live."""

from collections.abc import Sequence

from msgspec import Struct

from .emotions import Cooccurrence
from .lesson import Lesson, marks
from .weights import Adjuster, Weights

_RECENT = 1000
_TRIAL = 200


class Course(Struct):
    """Every lesson is scored before it is learnt from."""

    weights: Weights = {}
    scored: int = 0
    right: int = 0
    recent: list[bool] = []
    drifts: int = 0
    """How often the share of right answers has changed."""
    trial: list[int] = []
    """Since the weights last passed: 1 where only they were right, -1 where only the live ones."""

    def study(self, lessons: Sequence[Lesson], seen: Cooccurrence, live: Adjuster) -> bool:
        """Learn the lessons past those already `scored`, and say whether the weights pass.

        They must do at least as well as the `live` ones twice over: on recent lessons as each was
        first met, which catches noise, and on all the lessons now, which catches forgetting.
        """
        from .learner import Learner, changes_in  # river takes seconds to import.

        learner = Learner(self.weights, seen)
        before = marks(live, lessons)
        unseen = [learner.learn(lesson) for lesson in lessons[self.scored :]]
        gains = [ours - theirs for ours, theirs in zip(unseen, before[self.scored :], strict=True)]
        self.weights = learner.weights
        self.scored += len(unseen)
        self.right += sum(unseen)
        self.drifts += sum(at >= len(self.recent) for at in changes_in(self.recent + unseen))
        self.recent = (self.recent + unseen)[-_RECENT:]
        self.trial = (self.trial + gains)[-max(_TRIAL, len(gains)) :]

        after = marks(Adjuster(self.weights, learner.emotions), lessons)
        passed = sum(self.trial) >= 0 and sum(after) >= sum(before)
        if passed:
            self.trial = []
        return passed
