"""`retrain` and `retrainer`."""

import logging
from typing import Annotated

from typer import Option

from ...models.errors import UserError
from ..learning_options import LearningOptions
from ..settings import Settings

log = logging.getLogger(__name__)


def retrain(
    settings: Settings,
    learning: LearningOptions,
    category: Annotated[str | None, Option(help="Default: every category.")] = None,
) -> None:
    """Retrain now. A lexicon is published unless it does worse than the live one."""
    from ...processors.queries.shelves import shelves
    from ...processors.retraining.learning import Learner
    from ..backend import connect
    from ..pipeline import Pipeline
    from ..progress import progress

    with connect(settings) as backend:
        pipeline = Pipeline(backend, settings)
        learner = Learner(pipeline.taggers, learning.for_build())
        known = sorted(shelves(backend.store))
        chosen = [shelf for shelf in known if category in (None, shelf.category)]
        if not chosen:
            names = ", ".join(sorted({shelf.category for shelf in known})) or "none"
            raise UserError(f"There are no reviews to learn from. The categories are: {names}.")
        for shelf in chosen:
            if pipeline.taggers.get(shelf.language):
                with progress(f"Retraining {shelf.category}", measured=False):
                    outcome = learner.retrain(backend.store, shelf, "asked for")
                log.info("%s", outcome)
        pipeline.catch_up()


COMMANDS = (retrain,)
