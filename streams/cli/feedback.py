"""The commands that correct the tagger (`feedback`) and measure its accuracy (`evaluate`)."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from ...models.errors import UserError
from ..flags import Argument, Option
from ..settings import Settings

log = logging.getLogger(__name__)
_REFUSALS_SHOWN = 10


def feedback(
    file: Annotated[
        Path,
        Argument(
            help="JSON Lines of {review_id, field, start, end}, each with a polarity, an aspect or "
            "is_opinion. Give - to read stdin."
        ),
    ],
    settings: Settings,
) -> None:
    """Apply corrections to stored mentions, and let each category learn from them."""
    from ...processors.feedback.learning import learner_statuses, live_rules
    from ..files.labelled import numbered_lines
    from ..runtime.curating import correct_and_learn
    from ..runtime.pipeline import open_pipeline

    records = [(f"{file}, line {number}", line) for number, line in numbered_lines(file)]
    with open_pipeline(settings) as pipeline:
        if not records:
            raise UserError(f"{file} holds no corrections.")
        with pipeline.database.read() as db:
            before = {corpus.key: standing for corpus, standing in learner_statuses(db).items()}
            rules_before = {corpus.key: rules for corpus, rules in live_rules(db).items()}
        refused = correct_and_learn(pipeline, records)
        with pipeline.database.read() as db:
            after, rules_after = learner_statuses(db), live_rules(db)

    for refusal in refused[:_REFUSALS_SHOWN]:
        log.warning("%s", refusal)
    log.info("Corrections: %d applied, %d refused.", len(records) - len(refused), len(refused))
    for corpus, rules in rules_after.items():
        if rules != rules_before.get(corpus.key):
            log.info("%s: rules that move or dismiss similar mentions: %d.", corpus, rules)
    for corpus, now in after.items():
        if now != before.get(corpus.key):
            verdict = "are withheld until they prove better than the live ones"
            if not now.withheld:
                verdict = f"are published as version {now.version}"
            log.info("%s: the new weights %s.", corpus, verdict)


def evaluate(
    file: Annotated[
        Path,
        Argument(help="JSON Lines of {text, terms: [{start, end, polarity}]}, gzipped or not."),
    ],
    settings: Settings,
    category: Annotated[
        str | None, Option(help="Also use what this stored category has learnt from feedback.")
    ] = None,
    json: Annotated[bool, Option(help="Print one JSON object.")] = False,
) -> None:
    """Score the tagger on your own labelled sentences: accuracy, F1, calibration, confusions."""
    import msgspec

    from ...models.tagger.taggers import Taggers
    from ...processors.events import DEFAULT_CATEGORY
    from ...processors.feedback.evaluation import score
    from ...processors.filters import Filter
    from ...processors.ingest.assign import tag
    from ...processors.ingest.published import live_assigners
    from ..files.labelled import read_labelled
    from ..runtime.own_models import folders_of
    from ..runtime.state import selected
    from ..runtime.stateless import FixedTagging
    from ..terminal.tables import scorecard_text

    labelled = read_labelled(file)
    if category is None:
        card = score(FixedTagging(settings.model or ()).tag, labelled, DEFAULT_CATEGORY)
    else:
        with selected(settings, Filter(category=category)) as selection:
            # Trying a model must not make the state remember it.
            taggers = Taggers(folders_of(selection.db, settings.model or ()))
            card = score(partial(tag, taggers, live_assigners(selection.db)), labelled, category)
    if json:
        sys.stdout.buffer.write(msgspec.json.encode(card) + b"\n")
    else:
        print(scorecard_text(card, labelled))


COMMANDS = (feedback, evaluate)
