"""Follow one subject through rises and recoveries, so that one incident is reported once."""

from collections.abc import Iterable
from math import log
from statistics import median_low
from typing import NamedTuple

from msgspec import Struct

from .rises import FEWEST_EVENTS, LEAST_RATIO, Path, Rise

WHOLE = ""
"""The detail that every event has."""
_MOST_DETAILS = 400
_CALM = 6.0
"""The log likelihood ratio for the usual rate at which an incident is over."""


class Alarm(NamedTuple):
    detail: str
    rise: Rise


class Incident(Struct, array_like=True, gc=False):
    """A CUSUM in reverse: it gathers evidence that the rate is back to usual."""

    detail: str
    usual_rate: float
    widest_step: float
    """It lasts while the rate seems this far above the usual, or half as far as it has been."""
    start: int
    events: int
    latest: int
    calm: float = 0

    def is_over(self, trial: int) -> bool:
        """Whether it has ended, given no event since the latest up to this trial."""
        return self._calm_after(trial) >= _CALM

    def add(self, trial: int) -> None:
        step = log(self.usual_rate / self._raised_rate)
        self.calm = max(self._calm_after(trial - 1) + step, 0)
        self.events += 1
        self.latest = trial

    def _calm_after(self, trial: int) -> float:
        step = log((1 - self.usual_rate) / (1 - self._raised_rate))
        return self.calm + (trial - self.latest) * step

    @property
    def _raised_rate(self) -> float:
        excess = self.events / (self.latest - self.start) - self.usual_rate
        least = min(self.usual_rate * (LEAST_RATIO - 1), 1 - self.usual_rate) / 2
        return self.usual_rate + min(max(excess / 2, least), self.widest_step)


class Watch(Struct, array_like=True, gc=False):
    """Tests a subject as a whole and each of its details.

    A failing zip is plain among complaints about zips long before it is among all about quality.

    >>> watch = Watch()
    >>> next(t for t in range(201, 300, 3) if watch.add(t, ["zip"], threshold=10))
    213
    """

    paths: dict[str, Path] = {}
    latest: int = 0
    """The trial of the latest event."""
    incident: Incident | None = None
    forgotten: int = 0
    """The most events that a detail had when it was dropped to save room."""

    def add(self, trial: int, details: Iterable[str], threshold: float) -> Alarm | None:
        """Count an event. It raises an alarm if the surprise passes `threshold`."""
        self.latest = trial = max(trial, self.latest + 1)
        if self.incident and self.incident.is_over(trial - 1):
            self._recover(self.incident, trial - 1)
        if len(self.paths) > _MOST_DETAILS:
            self._forget_rare_details()
        alarm = None
        for detail in dict.fromkeys((WHOLE, *details)):
            if (path := self.paths.get(detail)) is None:
                path = self.paths[detail] = Path(self.forgotten)
            path.add(trial)
            if self.incident:
                if detail == self.incident.detail:
                    self.incident.add(trial)
            elif rise := path.steepest(trial, threshold):
                alarm, threshold = Alarm(detail, rise), rise.surprise
        return alarm

    def withdraw(self, details: Iterable[str]) -> None:
        """Take back an event, from the details that are too rare for it to matter to any test."""
        for detail in dict.fromkeys((WHOLE, *details)):
            if (path := self.paths.get(detail)) and path.events < self.forgotten + FEWEST_EVENTS:
                path.events -= 1
                path.corners = [corner for corner in path.corners if corner[1] < path.events]
                if path.events <= (self.forgotten if detail != WHOLE else 0):
                    del self.paths[detail]

    def begin(self, alarm: Alarm, widest_step: float) -> None:
        """Accept an alarm. There will be no other until the rate has been usual again."""
        rise = alarm.rise
        usual_rate = (rise.events_before + 0.5) / (rise.trials_before + 1)
        self.incident = Incident(
            alarm.detail, usual_rate, widest_step, rise.trials_before, rise.events, self.latest
        )

    def _forget_rare_details(self) -> None:
        """Any detail that seems new from now on is assumed to have been among them."""
        self.forgotten = median_low(path.events for path in self.paths.values())
        self.paths = {
            detail: path
            for detail, path in self.paths.items()
            if path.events > self.forgotten or detail == WHOLE
        }

    def _recover(self, incident: Incident, trial: int) -> None:
        """Start afresh, without letting the incident raise what counts as usual."""
        excess = max(incident.events - round(incident.usual_rate * (trial - incident.start)), 0)
        for detail, path in self.paths.items():
            path.corners = []
            if detail in (WHOLE, incident.detail):
                path.events = max(path.events - excess, 0)
        self.incident = None
