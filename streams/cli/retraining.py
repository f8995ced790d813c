"""`retrain` and `retrainer`."""

import logging
import os

from ...models.errors import UserError
from ..learning_options import LearningOptions, Schedule
from ..monitoring import Monitoring, monitored
from ..settings import Settings
from .exporting import Category

log = logging.getLogger(__name__)


def retrain(
    settings: Settings,
    learning: LearningOptions,
    category: Category = None,
) -> None:
    """Retrain now. A lexicon is published unless it does worse than the live one."""
    from ...processors.queries.scope import category_shelves
    from ...processors.retraining.learning import LexiconLearner
    from ..jobs.pipeline import Pipeline
    from ..state.backend import connect
    from ..terminal.progress import progress

    with connect(settings) as backend:
        pipeline = Pipeline(backend, settings)
        learner = LexiconLearner(pipeline.taggers, learning.for_build())
        if not (chosen := category_shelves(backend.store, category)):
            raise UserError(
                "There are no reviews to learn from. Run `aspectstream run FILE` first."
            )
        for shelf in chosen:
            if pipeline.taggers.get(shelf.language):
                with progress(f"Retraining {shelf.category}", measured=False):
                    outcome = learner.retrain(backend.store, shelf, "asked for")
                log.info("%s", outcome)
        pipeline.retag_all()


def retrainer(
    settings: Settings, learning: LearningOptions, schedule: Schedule, monitoring: Monitoring
) -> None:
    """Run the agent: it retrains, re-tags, learns from corrections and calls the webhook."""
    import signal
    from threading import Event

    from .. import metrics
    from ..jobs.agent import Agent
    from ..jobs.pipeline import Pipeline
    from ..jobs.webhook import check_url
    from ..state.backend import connect

    options, stop = learning.for_build(), Event()
    if settings.webhook:
        check_url(settings.webhook)
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: stop.set())
    with connect(settings) as backend, monitored(monitoring, ready=backend.check):
        metrics.watch(backend.store)
        log.info("The retrainer is running.")
        Agent(Pipeline(backend, settings), options, schedule).run(stop)
        # A build cannot be interrupted, and the store is safe from a sudden end.
        os._exit(0)


COMMANDS = (retrain, retrainer)
