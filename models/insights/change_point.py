"""A sequential test for a rise in how often something happens, when its usual rate is unknown.

If nothing has changed, every order of the events among the trials so far is equally likely. So the
chance that this many fell in the latest stretch is hypergeometric whatever the rate, and one
threshold serves a product with forty reviews and one with forty thousand.

Every possible start of that stretch is tried. Only the corners of the lower convex hull of the
running count can be the best one, so about log(events) are kept.
"""

from itertools import pairwise
from math import lgamma
from typing import NamedTuple

from msgspec import Struct

FEWEST_EVENTS = 4
LEAST_RATIO = 1.5
"""With enough trials any drift is significant. A rise smaller than this is not news."""


class Rise(NamedTuple):
    """The counts of trials and events before a change point, and since it."""

    trials_before: int
    events_before: int
    trials: int
    events: int

    @property
    def usual_rate(self) -> float:
        """The rate of events before the change point."""
        return self.events_before / max(self.trials_before, 1)

    @property
    def rate(self) -> float:
        """The rate of events since the change point."""
        return self.events / max(self.trials, 1)

    @property
    def pooled_rate(self) -> float:
        """The rate of events over all the trials, before the change point and since."""
        return (self.events_before + self.events) / (self.trials_before + self.trials)

    @property
    def surprise(self) -> float:
        """Minus the log of the chance of these counts, given that the last trial was an event."""
        trials, events = self.trials - 1, self.events - 1
        return (
            _log_choose(self.trials_before + trials, self.events_before + events)
            - _log_choose(self.trials_before, self.events_before)
            - _log_choose(trials, events)
        )

    def passes(self, threshold: float, least_ratio: float = LEAST_RATIO) -> bool:
        """Say whether it has enough events, is steep enough, and is surprising enough."""
        is_steep = self.rate > least_ratio * self.usual_rate
        return self.events >= FEWEST_EVENTS and is_steep and self.surprise >= threshold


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
    """Each is the number of trials and of events just before an event. The origin is implied."""

    def add(self, trial: int) -> None:
        """Count an event at this trial. The first trial is number one."""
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

    def steepest(
        self, trial: int, threshold: float = 0, least_ratio: float = LEAST_RATIO, since: int = 0
    ) -> Rise | None:
        """Find the most surprising rise that ends at this trial, if any passes the threshold.

        The trials up to `since` are left out of the comparison.
        """
        found, left_out = None, self._events_by(since) if since else 0
        for x, y in self.corners:
            events, trials_before, events_before = self.events - y, x - since, y - left_out
            if events < FEWEST_EVENTS:
                break
            is_steep = events * trials_before > least_ratio * events_before * (trial - x)
            if is_steep and 0 <= events_before <= trials_before:
                rise = Rise(trials_before, events_before, trial - x, events)
                if (surprise := rise.surprise) >= threshold:
                    found, threshold = rise, surprise
        return found

    def restart(self, start: int, usual_rate: float, events_since: int) -> None:
        """Replace the counts by a usual rate up to the trial `start`, and some events since."""
        events_before = round(usual_rate * start)
        self.events = events_before + events_since
        self.corners = [(start, events_before)]

    def _events_by(self, trial: int) -> int:
        """Estimate the count at a past trial from the hull, which never lies above it."""
        for (x0, y0), (x1, y1) in pairwise([(0, 0), *self.corners]):
            if x0 < trial <= x1:
                return y0 + (y1 - y0) * (trial - x0) // (x1 - x0)
        return self.events
