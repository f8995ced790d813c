"""A sequential test for a rise in how often something happens, when its usual rate is unknown.

If nothing has changed, every order of the events among the trials so far is equally likely. So the
chance that this many fell in the latest stretch is hypergeometric whatever the rate, and one
threshold serves a product with forty reviews and one with forty thousand.

Every possible start of that stretch is tried. Only the corners of the lower convex hull of the
running count can be the best one, so about log(events) are kept.
"""

from math import lgamma
from typing import NamedTuple

from msgspec import Struct

FEWEST_EVENTS = 4
LEAST_RATIO = 1.5
"""With enough trials any drift is significant. A rise smaller than this is not news."""


class Rise(NamedTuple):
    """Counts before a change, and since."""

    trials_before: int
    events_before: int
    trials: int
    events: int

    @property
    def usual_rate(self) -> float:
        return self.events_before / max(self.trials_before, 1)

    @property
    def surprise(self) -> float:
        """Minus the log of the chance of these counts, given that the last trial was an event."""
        trials, events = self.trials - 1, self.events - 1
        return (
            _log_choose(self.trials_before + trials, self.events_before + events)
            - _log_choose(self.trials_before, self.events_before)
            - _log_choose(trials, events)
        )


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


class Path(Struct, array_like=True, gc=False):
    """The running count of events, reduced to the points at which a rise could have begun.

    >>> path = Path()
    >>> for trial in (30, 70, 101, 103, 104, 107, 108):
    ...     path.add(trial)
    >>> path.steepest(108)
    Rise(trials_before=100, events_before=2, trials=8, events=5)
    """

    events: int = 0
    corners: list[tuple[int, int]] = []
    """Trials and events, each just before an event. The origin is implied."""

    def add(self, trial: int) -> None:
        """An event happened at this trial, which counts from one."""
        x, y = trial - 1, self.events
        corners = self.corners
        while corners:
            x1, y1 = corners[-1]
            x0, y0 = corners[-2] if len(corners) > 1 else (0, 0)
            if (y1 - y0) * (x - x1) < (y - y1) * (x1 - x0):
                break
            corners.pop()
        corners.append((x, y))
        self.events += 1

    def steepest(self, trial: int, threshold: float = 0) -> Rise | None:
        """The most surprising rise that ends with the latest event, if it passes `threshold`."""
        found = None
        for x, y in self.corners:
            events = self.events - y
            if events < FEWEST_EVENTS:
                break
            if events * x > LEAST_RATIO * y * (trial - x):
                rise = Rise(x, y, trial - x, events)
                if (surprise := rise.surprise) >= threshold:
                    found, threshold = rise, surprise
        return found

    def restart(self, rise: Rise, usual_rate: float) -> None:
        """Keep this rise as the only one in view, over a different usual rate."""
        events_before = round(usual_rate * rise.trials_before)
        self.events = events_before + rise.events
        self.corners = [(rise.trials_before, events_before)]
