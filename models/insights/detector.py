"""Follow one kind of event through rises and recoveries, so that each rise is reported once."""

from collections.abc import Iterable
from math import log
from statistics import median_low
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from .change_point import FEWEST_EVENTS, LEAST_RATIO, Path, Rise

WHOLE = ""
"""The detail that every event has."""
_MOST_DETAILS = 400
_CALM = 6.0
"""The log likelihood ratio for the usual rate at which an incident is over."""


class Sensitivity(NamedTuple):
    """How large a rise must be to set off an alarm, and how long it is then taken to last."""

    threshold: float
    """The least surprise. One more makes false alarms about a third as common."""
    least_ratio: float = LEAST_RATIO
    """The least ratio of the new rate to the usual one."""
    widest_step: float = 0.1
    """An incident lasts while the rate seems to be this far above the usual."""


class Alarm(NamedTuple):
    """A significant rise, with the detail that its events share."""

    detail: str
    rise: Rise


class Incident(Struct, array_like=True, gc=False):
    """A period of raised rate. A CUSUM gathers the evidence that the rate is back to usual."""

    detail: str
    usual_rate: float
    widest_step: float
    """It lasts while the rate seems this far above the usual, or half as far as it has been."""
    start: int
    events: int
    latest: int
    calm: float = 0

    def is_over(self, trial: int) -> bool:
        """Say whether it has ended by this trial, if there has been no event since the latest."""
        return self._calm_after(trial) >= _CALM

    def add(self, trial: int) -> None:
        """Count an event at this trial, which is evidence that the incident goes on."""
        step = log(self.usual_rate / self._raised_rate)
        self.calm = max(self._calm_after(trial - 1) + step, 0)
        self.events += 1
        self.latest = trial

    def over_another_rate(self, rise: Rise) -> "Incident":
        """Return the same incident for events that are counted differently, as in `rise`."""
        events = max(round(rise.rate * (self.latest - self.start)), 1)
        return replace(self, usual_rate=_smoothed_usual_rate(rise), events=events)

    def _calm_after(self, trial: int) -> float:
        step = log((1 - self.usual_rate) / (1 - self._raised_rate))
        return self.calm + (trial - self.latest) * step

    @property
    def _raised_rate(self) -> float:
        excess = self.events / (self.latest - self.start) - self.usual_rate
        least = min(self.usual_rate * (LEAST_RATIO - 1), 1 - self.usual_rate) / 2
        return self.usual_rate + min(max(excess / 2, least), self.widest_step)


class Detector(Struct, array_like=True, gc=False):
    """Tests for a rise in all its events, and in the events that have each detail.

    A failing zip is plain among complaints about zips long before it is among all about quality.

    >>> detector = Detector()
    >>> next(t for t in range(201, 300, 3) if detector.add(t, ["zip"], Sensitivity(10)))
    213
    """

    paths: dict[str, Path] = {}
    latest: int = 0
    """The trial of the latest event."""
    incident: Incident | None = None
    forgotten: int = 0
    """The most events that a detail had when it was dropped to save room."""

    def add(
        self, trial: int, details: Iterable[str], sensitivity: Sensitivity, *, rearmed: bool = False
    ) -> Alarm | None:
        """Count an event, and return an alarm if it completes a rise.

        During an incident there is no alarm unless the detector is `rearmed`. It then looks for a
        further rise, above the incident's own rate.
        """
        self.latest = trial = max(trial, self.latest + 1)
        if self.incident and self.incident.is_over(trial - 1):
            self._recover(self.incident, trial - 1)
        if len(self.paths) > _MOST_DETAILS:
            self._forget_rare_details()
        incident, alarm, (threshold, least_ratio, _) = self.incident, None, sensitivity
        since = incident.start if incident else 0
        for detail in dict.fromkeys((WHOLE, *details)):
            if (path := self.paths.get(detail)) is None:
                path = self.paths[detail] = Path(self.forgotten)
            path.add(trial)
            if incident and detail == incident.detail:
                incident.add(trial)
            is_tested = path.events >= FEWEST_EVENTS and (rearmed or not incident)
            if is_tested and (rise := path.steepest(trial, threshold, least_ratio, since)):
                alarm, threshold = Alarm(detail, rise), rise.surprise
        return alarm

    def retest(self, detail: str, sensitivity: Sensitivity) -> Alarm | None:
        """Return the alarm that one detail's events would set off now, with no incident open."""
        path, (threshold, least_ratio, _) = self.paths.get(detail), sensitivity
        rise = path and not self.incident and path.steepest(self.latest, threshold, least_ratio)
        return Alarm(detail, rise) if rise else None

    def withdraw(self, details: Iterable[str]) -> None:
        """Take back an event, from the details that are too rare for it to matter to any test."""
        for detail in dict.fromkeys((WHOLE, *details)):
            if (path := self.paths.get(detail)) and path.events < self.forgotten + FEWEST_EVENTS:
                path.events -= 1
                path.corners = [corner for corner in path.corners if corner[1] < path.events]
                if path.events <= (self.forgotten if detail != WHOLE else 0):
                    del self.paths[detail]

    def accept(self, alarm: Alarm, sensitivity: Sensitivity) -> None:
        """Begin an incident, which lasts until the rate has been usual again."""
        detail, rise = alarm
        about = detail, _smoothed_usual_rate(rise), sensitivity.widest_step
        self.incident = Incident(*about, self.latest - rise.trials, rise.events, self.latest)

    def correct(self, alarm: Alarm, usual_rate: float, events: int) -> None:
        """Replace the counts behind an alarm that proved wrong, so that it does not recur."""
        self.paths[alarm.detail].restart(self.latest - alarm.rise.trials, usual_rate, events)

    def dismiss(self, alarm: Alarm) -> None:
        """Take an alarm's events as usual ones, so that only a later rise sets off another."""
        self.paths[alarm.detail].corners = []

    def _forget_rare_details(self) -> None:
        """Drop the rarer half. A detail that seems new from now on may have been among them."""
        self.forgotten = median_low(path.events for path in self.paths.values())
        self.paths = {
            detail: path
            for detail, path in self.paths.items()
            if path.events > self.forgotten or detail == WHOLE
        }

    def _recover(self, incident: Incident, trial: int) -> None:
        """End the incident, without letting its events raise what counts as usual."""
        excess = max(incident.events - round(incident.usual_rate * (trial - incident.start)), 0)
        for detail, path in self.paths.items():
            path.corners = []
            if detail in (WHOLE, incident.detail):
                path.events = max(path.events - excess, 0)
        self.incident = None


def _smoothed_usual_rate(rise: Rise) -> float:
    """Keep the rate off zero and one, since an incident takes logarithms of both sides."""
    return (rise.events_before + 0.5) / (rise.trials_before + 1)
