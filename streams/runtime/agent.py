"""The background work of a service: retraining, reassignment, online learning and the webhook.

Every step is one transaction, so the agent may be killed at any moment.
"""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event, Thread

from ...models.discovery.options import BuildOptions
from ...models.errors import UnavailableError, UserError
from ...processors import corpora
from ...processors.defining import refit_definitions
from ...processors.encoding import Encoding
from ...processors.feedback.learning import learn
from ...processors.retraining import borrowing
from ...processors.retraining.borrowing import Stage
from ...processors.retraining.learning import retrain
from ...processors.users.fitting import refit
from ..settings import Schedule, Settings
from . import import_reports
from .child_process import ChildProcess
from .erasing import expire_unusable_records
from .pipeline import Pipeline
from .state import connect
from .webhook import Webhook, send_alerts

log = logging.getLogger(__name__)
_PAUSE_SECONDS, _SHORT_PAUSE_SECONDS = 2, 0.5
_AFTER_FAILURE_SECONDS = 300
_RESTART_SECONDS = 10
_NICENESS = 10
_GROWTH_TO_RETEACH = 1.02


class Agent:
    """The background worker that keeps lexicons, tags, alerts and the recommender up to date."""

    def __init__(self, pipeline: Pipeline, options: BuildOptions, schedule: Schedule) -> None:
        from ...processors.retraining.triggers import Triggers  # river takes a second to import.

        self._pipeline = pipeline
        self._database = pipeline.database
        self._options = options
        self._triggers = Triggers(timedelta(hours=schedule.retrain_hours), schedule.retrain_after)
        self._paused_until: dict[str, float] = {}
        self._retaught_at: dict[int, int] = {}
        """This maps each corpus to its size when its defined aspects were last updated."""

    def run(self, stop: Event | None = None) -> None:
        """Repeat the agent's tasks until `stop` is set.

        A retraining takes a minute, so the tasks that should be prompt have threads of their own.
        """
        stop = stop or Event()
        for tasks, pause in (
            (self.call_webhook, _PAUSE_SECONDS),
            (self.follow_changes, _SHORT_PAUSE_SECONDS),
            (self.slow_tasks, _PAUSE_SECONDS),
        ):
            Thread(target=_run_periodically, args=(tasks, pause, stop), daemon=True).start()
        stop.wait()

    def call_webhook(self) -> None:
        """Send the alerts that are due to the webhook."""
        webhook = Webhook.of(self._pipeline.settings)
        self._attempt("send alerts", lambda: send_alerts(self._database, webhook))

    def follow_changes(self) -> None:
        """Learn from new corrections, and reassign the reviews whose tags are out of date."""
        self._attempt("learn from corrections", lambda: learn(self._database))
        self._attempt("update the stored tags", self._pipeline.reassign)

    def slow_tasks(self) -> None:
        """Run the tasks that can take minutes, such as retraining, one after another."""
        pipeline = self._pipeline
        self._attempt("switch to the current taggers", pipeline.adopt_taggers)
        self._attempt("retrain", self._retrain_those_due)
        self._attempt("teach the defined aspects again", self._reteach_those_grown)
        self._attempt("test history for alerts", pipeline.detect_alerts)
        self._attempt("fit the recommender", lambda: refit(self._database))
        expire = partial(expire_unusable_records, self._database, pipeline.settings)
        self._attempt("drop old unusable records", expire)

    def _retrain_those_due(self) -> None:
        with self._database.read() as db:
            if import_reports.any_running(db):
                return  # An upload learns what is missing itself, once all its rows are stored.
            known, languages = borrowing.stages(db), borrowing.languages_of_borrowers(db)
            sizes = corpora.sizes(db)
        for corpus, stage in known.items():
            if stage in (Stage.LEARNS, Stage.GRADUATES) and not corpus.updating:
                check = partial(self._retrain_if_due, corpus.key, stage, sizes[corpus.key])
                self._attempt(f"retrain {corpus}", check)
        for language in languages:
            self._attempt(f"lend the shop's aspects in {language}", partial(self._lend, language))

    def _reteach_those_grown(self) -> None:
        with self._database.read() as db:
            sizes = corpora.sizes(db)
        for key, size in sizes.items():
            if size > _GROWTH_TO_RETEACH * self._retaught_at.get(key, 0):
                if lexicon := refit_definitions(
                    Encoding(self._database, self._options.encoder), key
                ):
                    log.info("Published %s, with new wordings of defined aspects.", lexicon.label)
                self._retaught_at[key] = size

    def _lend(self, language: str) -> None:
        if done := borrowing.lend(self._database, language, self._options):
            log.info("%s", done)

    def _retrain_if_due(self, corpus_key: int, stage: Stage, reviews: int) -> None:
        with self._database.read() as db:
            corpus = corpora.get(db, corpus_key)
            if stage is Stage.GRADUATES:
                cause = borrowing.first_cause(db, corpus, stage, growth=0.25)
            else:
                cause = self._triggers.cause(db, corpus, reviews, datetime.now(UTC))
        if cause:
            log.info("Retraining %s: %s.", corpus, cause)
            log.info("%s", retrain(self._database, corpus_key, self._options, cause))

    def _attempt(self, task: str, work: Callable[[], object]) -> None:
        """Run a task, and if it fails, log the error and pause that task for a while.

        One task's failure must not stop the others, nor be repeated every few seconds.
        """
        if time.monotonic() < self._paused_until.get(task, 0):
            return
        try:
            work()
        except UnavailableError as error:
            log.warning("Waiting to %s. %s", task, error)
            self._paused_until[task] = time.monotonic() + _PAUSE_SECONDS
        except Exception as error:
            log.error("Could not %s. %s", task, error, exc_info=not isinstance(error, UserError))
            self._paused_until[task] = time.monotonic() + _AFTER_FAILURE_SECONDS


@contextmanager
def agent_process(settings: Settings, options: BuildOptions, schedule: Schedule) -> Iterator[None]:
    """Keep an agent running in a process of its own, so that requests never wait for it."""
    leaving = Event()
    child = ChildProcess("retraining", partial(_background_agent, settings, options, schedule))

    def keep_running() -> None:
        while not leaving.is_set():
            try:
                child.call(Agent.run)
            except Exception as error:
                if not leaving.is_set():
                    log.warning("The retraining agent has ended, and will be restarted. %s", error)
                    leaving.wait(_RESTART_SECONDS)

    with closing(child):
        Thread(target=keep_running, daemon=True).start()
        try:
            yield
        finally:
            leaving.set()


def _background_agent(settings: Settings, options: BuildOptions, schedule: Schedule) -> Agent:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    return Agent(Pipeline(connect(settings), settings), options, schedule)


def _run_periodically(tasks: Callable[[], None], seconds: float, stop: Event) -> None:
    while not stop.is_set():
        tasks()
        stop.wait(seconds)
