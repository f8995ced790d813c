"""The commands that retrain lexicons, once (`retrain`) or continually (`retrainer`)."""

import logging
import os
from typing import Annotated

from ...models.errors import UserError
from ..flags import Option
from ..monitoring import Monitoring, monitored
from ..settings import LearningOptions, Schedule, Settings

log = logging.getLogger(__name__)


def retrain(
    settings: Settings,
    learning: LearningOptions,
    category: Annotated[str | None, Option(help="Retrain only this category.")] = None,
) -> None:
    """Retrain the lexicons now, and publish each unless it does worse than the live one."""
    from ...processors.filters import Filter
    from ...processors.lexicons import GRADUATED
    from ...processors.queries.selection import Selection
    from ...processors.retraining import borrowing
    from ...processors.retraining import learning as lexicon_learning
    from ..runtime.pipeline import open_pipeline
    from ..terminal.progress import progress

    options = learning.for_build()
    with open_pipeline(settings) as pipeline:
        database = pipeline.database
        pipeline.adopt_taggers()
        pipeline.reassign()
        with database.read() as db:
            chosen = Selection.of(db, Filter(category=category)).corpora
        if not chosen:
            raise UserError(
                "There are no reviews to learn from. Run `aspectstream run FILE` first."
            )
        asked = {corpus.key for corpus in chosen}
        with database.read() as db:
            stages = borrowing.stages(db, asked)
            languages = borrowing.languages_of_borrowers(db, asked)
        for corpus, stage in stages.items():
            if corpus.key not in asked or stage is borrowing.Stage.BORROWS:
                continue
            if stage is borrowing.Stage.WAITS:
                waiting = "%s keeps its edited copy of the shop's aspects until it has %d reviews."
                log.info(waiting, corpus, borrowing.ENOUGH)
                continue
            cause = GRADUATED if stage is borrowing.Stage.GRADUATES else "asked for"
            with progress(f"Retraining {corpus.category}", measured=False) as report:
                outcome = lexicon_learning.retrain(database, corpus.key, options, cause, report)
            log.info("%s", outcome)
        for language in languages:
            with progress("Retraining the small categories", measured=False):
                done = borrowing.lend(database, language, options, asked)
            log.info("%s", done)
        pipeline.catch_up()


def retrainer(
    settings: Settings, learning: LearningOptions, schedule: Schedule, monitoring: Monitoring
) -> None:
    """Run the retraining agent for a Kafka cluster, until it is stopped.

    It retrains lexicons, reassigns reviews, learns from corrections and calls the webhook.
    """
    import signal
    from threading import Event

    from .. import metrics
    from ..runtime.agent import Agent
    from ..runtime.pipeline import open_pipeline
    from ..runtime.webhook import Webhook

    options, stop = learning.for_build(), Event()
    Webhook.of(settings)  # A faulty setting is refused now, and not at the first alert.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: stop.set())
    with (
        open_pipeline(settings, create=True) as pipeline,
        monitored(monitoring, ready=pipeline.database.check),
    ):
        metrics.watch(pipeline.database)
        pipeline.relays.keep_relaying()
        log.info("The retrainer is running.")
        Agent(pipeline, options, schedule).run(stop)
        # A build cannot be interrupted, and the database is safe from a sudden end.
        os._exit(0)


COMMANDS = (retrain, retrainer)
