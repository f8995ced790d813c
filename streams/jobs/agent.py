"""The background work of a service: retraining, re-tagging, online learning and the webhook.

Every step is one atomic change to the store, so the agent may be killed at any moment.
"""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event, Thread

from ...models.discovery.options import BuildOptions
from ...models.errors import UserError
from ...processors.events import Shelf
from ...processors.people.fitting import refit
from ...processors.queries.shelves import shelves
from ...processors.retraining.learning import LexiconLearner
from ...processors.retraining.triggers import Triggers
from ...processors.sentiment.learning import learn
from ...processors.store.interface import StoreError
from ..learning_options import Schedule
from .pipeline import Pipeline
from .webhook import send_alerts

log = logging.getLogger(__name__)
_PAUSE_SECONDS = 2
_AFTER_FAILURE_SECONDS = 300


class Agent:
    def __init__(self, pipeline: Pipeline, options: BuildOptions, schedule: Schedule) -> None:
        self._pipeline = pipeline
        self._store = pipeline.store
        self._learner = LexiconLearner(pipeline.taggers, options)
        self._triggers = Triggers(
            self._store, timedelta(hours=schedule.retrain_hours), schedule.retrain_after
        )
        self._resting_until: dict[str, float] = {}

    def run(self, stop: Event) -> None:
        """A retraining takes a minute, so what should be prompt has a thread of its own."""
        self._attempt("finish an interrupted pass", self._pipeline.judge_history)
        for duties in (self.prompt_duties, self.slow_duties):
            Thread(target=_repeat, args=(duties, stop), daemon=True).start()
        stop.wait()

    def prompt_duties(self) -> None:
        webhook = self._pipeline.settings.webhook
        self._attempt("send alerts", lambda: send_alerts(self._store, webhook))
        self._attempt("learn from corrections", lambda: learn(self._store))

    def slow_duties(self) -> None:
        self._attempt("retrain", self._retrain_due_shelves)
        self._attempt("re-tag", self._pipeline.retag_all)
        self._attempt("fit the recommender", lambda: refit(self._store))

    def _retrain_due_shelves(self) -> None:
        for shelf, reviews in shelves(self._store).items():
            if self._pipeline.taggers.get(shelf.language):
                retrain = partial(self._retrain_if_due, shelf, reviews)
                self._attempt(f"retrain {shelf}", retrain)

    def _retrain_if_due(self, shelf: Shelf, reviews: int) -> None:
        if cause := self._triggers.cause(shelf, reviews, datetime.now(UTC)):
            log.info("Retraining %s: %s.", shelf, cause)
            log.info("%s", self._learner.retrain(self._store, shelf, cause))
            self._pipeline.retag(shelf)

    def _attempt(self, task: str, work: Callable[[], object]) -> None:
        """One task's failure must not stop the others, nor be repeated every few seconds."""
        if time.monotonic() < self._resting_until.get(task, 0):
            return
        try:
            work()
        except StoreError as error:
            log.warning("Waiting to %s. %s", task, error)
        except Exception as error:
            log.error("Could not %s. %s", task, error, exc_info=not isinstance(error, UserError))
            self._resting_until[task] = time.monotonic() + _AFTER_FAILURE_SECONDS


def _repeat(duties: Callable[[], None], stop: Event) -> None:
    while not stop.is_set():
        duties()
        stop.wait(_PAUSE_SECONDS)
