"""The tasks that a worker repeats beside its stages, such as relaying and measuring lag."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from ...processors.alerts.detection import detect_in_history
from .. import metrics
from ..kafka.broker import Broker, Offsets
from ..runtime.erasing import expire_unusable_records
from ..runtime.pipeline import Pipeline
from ..runtime.relay import ROUND_SECONDS, relay
from ..runtime.webhook import Webhook, send_alerts
from .consuming import StageReader
from .stages import ReviewStage

_HISTORY_QUIET_SECONDS, _HISTORY_BUSY_SECONDS = 5, 60
"""The first spans two measurements of lag, which it takes to see that the topics are quiet."""


class PeriodicTasks:
    """The repeated tasks of one worker, and what they remember between runs."""

    def __init__(
        self, pipeline: Pipeline, broker: Broker, readers: Sequence[StageReader], stage: ReviewStage
    ) -> None:
        self._pipeline = pipeline
        self._broker = broker
        self._readers = readers
        self._stage = stage
        self._ends: list[Offsets] = []
        self._quiet = False

    def schedule(self) -> dict[str, tuple[Callable[[], object], float]]:
        """Return each task by name, with the seconds to wait between its runs."""
        pipeline, relays = self._pipeline, self._pipeline.relays
        tasks: dict[str, tuple[Callable[[], object], float]] = {
            f"relay-{sink.destination}": (partial(relay, pipeline.database, sink), ROUND_SECONDS)
            for sink in relays.sinks
        }
        if webhook := Webhook.of(pipeline.settings):
            tasks["webhook"] = partial(send_alerts, pipeline.database, webhook), 1
        return tasks | {
            "lag": (self._measure_lag, 2),
            "history": (self._detect_in_history, 1),
            "retention": (
                partial(expire_unusable_records, pipeline.database, pipeline.settings),
                60,
            ),
        }

    def _measure_lag(self) -> None:
        ends = [self._broker.ends(reader.stage.topic) for reader in self._readers]
        waiting = 0
        for reader, own in zip(self._readers, ends, strict=True):
            lags = self._broker.lags(reader.stage.topic, own)
            reader.note_lag(lags)
            metrics.LAG.labels(reader.stage.name).set(sum(lags.values()))
            waiting += sum(lags.values())
        self._quiet, self._ends = not waiting and ends == self._ends, ends

    def _detect_in_history(self) -> None:
        """Test imported history for alerts once it stops arriving, as it must be in time order."""
        idle = time.monotonic() - self._stage.history_seen
        if idle > (_HISTORY_QUIET_SECONDS if self._quiet else _HISTORY_BUSY_SECONDS):
            detect_in_history(self._pipeline.database)
