"""What a worker does every few seconds, beside its stages."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from ...processors.alerts.judging import judge_history
from .. import metrics
from ..jobs.webhook import send_alerts
from .backend import Cluster
from .broker import Offsets
from .consuming import StageReader
from .relay import relay
from .stages import ApplyStage

_HISTORY_QUIET_SECONDS, _HISTORY_BUSY_SECONDS = 5, 60
"""The first outlasts two measurements of lag, which is how the topics are known to be quiet."""


class Chores:
    def __init__(
        self, cluster: Cluster, readers: Sequence[StageReader], applying: ApplyStage
    ) -> None:
        self._cluster = cluster
        self._readers = readers
        self._applying = applying
        self._ends: list[Offsets] = []
        self._quiet = False

    def schedule(self) -> list[tuple[Callable[[], None], float]]:
        """Each chore, with the seconds between its turns."""
        cluster = self._cluster
        return [
            (partial(relay, cluster.broker, cluster.store, wait=False), 0.25),
            (self._call_webhook, 1),
            (self._measure_lag, 2),
            (self._judge_history, 1),
        ]

    def _call_webhook(self) -> None:
        if url := self._cluster.broker.settings.webhook:
            send_alerts(self._cluster.store, url)

    def _measure_lag(self) -> None:
        broker = self._cluster.broker
        ends = [broker.ends(reader.stage.topic) for reader in self._readers]
        waiting = 0
        for reader, own in zip(self._readers, ends, strict=True):
            lags = broker.lags(reader.stage.topic, own)
            reader.note_lag(lags)
            metrics.LAG.labels(reader.stage.name).set(sum(lags.values()))
            waiting += sum(lags.values())
        self._quiet, self._ends = not waiting and ends == self._ends, ends

    def _judge_history(self) -> None:
        """History is judged in the order of its own times, so only once it has stopped coming."""
        # This is also where an emptied Redis is noticed if the topics are empty too.
        self._cluster.check()
        metrics.OUTBOX.set(self._cluster.store.notes_waiting())
        idle = time.monotonic() - self._applying.history_seen
        if idle > (_HISTORY_QUIET_SECONDS if self._quiet else _HISTORY_BUSY_SECONDS):
            judge_history(self._cluster.store)
