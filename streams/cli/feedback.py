"""`feedback` and `evaluate`: tell the tagger where it is wrong, and see how often it is."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from ...models.errors import UserError
from ...models.iterables import in_lists
from ..flags import Argument, Option
from ..settings import Settings

log = logging.getLogger(__name__)
_BATCH, _REFUSALS_SHOWN = 200, 10


def feedback(
    file: Annotated[
        Path, Argument(help="JSON Lines: {review_id, field, start, end, polarity}. - is stdin.")
    ],
    settings: Settings,
) -> None:
    """Correct the polarity of spans. Each review is fixed, and its category learns from it."""
    from ...processors.feedback.correcting import correct
    from ...processors.feedback.learning import learn, standings
    from ..files.labelled import numbered_lines
    from ..runtime.pipeline import open_pipeline

    lines, read, refused = numbered_lines(file), 0, []
    with open_pipeline(settings) as pipeline:
        database, taggers = pipeline.database, pipeline.taggers
        with database.read() as db:
            before = {corpus.key: standing for corpus, standing in standings(db).items()}
        for batch in in_lists(lines, _BATCH):
            numbers, records = zip(*batch, strict=True)
            with database.write() as db:
                refusals = correct(db, taggers, records)
            refused += [f"{file}, line {numbers[at]}: {reason}" for at, reason in refusals]
            read += len(batch)
        if len(refused) == read:
            raise UserError(refused[0] if refused else f"{file} holds no corrections.")
        learn(database)
        pipeline.catch_up()
        with database.read() as db:
            after = standings(db)

    for refusal in refused[:_REFUSALS_SHOWN]:
        log.warning("%s", refusal)
    log.info("Corrections: %d applied, %d refused.", read - len(refused), len(refused))
    for corpus, now in after.items():
        if now != before.get(corpus.key):
            verdict = "are withheld until they prove better than the live ones"
            if not now.withheld:
                verdict = f"are published as version {now.version}"
            log.info("%s: the new weights %s.", corpus, verdict)


def evaluate(
    file: Annotated[
        Path, Argument(help="JSON Lines: {text, terms: [{start, end, polarity}]}, gzipped or not.")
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
    from ..terminal.scorecard import scorecard_text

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
