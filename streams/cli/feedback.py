"""`feedback` and `evaluate`: tell the tagger where it is wrong, and see how often it is."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from ...models.errors import UserError
from ...models.iterables import in_lists
from ..flags import Argument, Option
from ..settings import Settings

log = logging.getLogger(__name__)
_BATCH, _REFUSALS_SHOWN = 500, 10


def feedback(
    file: Annotated[
        Path, Argument(help="JSON Lines: {review_id, field, start, end, polarity}. - is stdin.")
    ],
    settings: Settings,
) -> None:
    """Correct the polarity of spans. Each review is fixed, and its category learns from it."""
    from ...models.tagger.taggers import Taggers
    from ...processors.sentiment.feedback import correct
    from ...processors.sentiment.learning import learn, standings
    from ..files.labelled import numbered_lines
    from ..state.backend import connect

    lines, taggers = numbered_lines(file), Taggers(settings.model or ())
    read, refused = 0, []
    with connect(settings) as backend:
        before = standings(backend.store)
        for batch in in_lists(lines, _BATCH):
            numbers, records = zip(*batch, strict=True)
            refusals = correct(backend.store, backend.record, taggers, records)
            refused += [f"{file}, line {numbers[at]}: {reason}" for at, reason in refusals]
            read += len(batch)
        if len(refused) == read:
            raise UserError(refused[0] if refused else f"{file} holds no corrections.")
        learn(backend.store)
        after = standings(backend.store)

    for refusal in refused[:_REFUSALS_SHOWN]:
        log.warning("%s", refusal)
    log.info("Corrections: %d applied, %d refused.", read - len(refused), len(refused))
    for shelf, now in after.items():
        if now != before.get(shelf):
            verdict = "are withheld until they prove better than the live ones"
            if not now.withheld:
                verdict = f"are published as version {now.version}"
            log.info("%s: the new weights %s.", shelf, verdict)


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
    from ...processors.published import LiveVersions
    from ...processors.queries.scope import category_shelves
    from ...processors.sentiment.evaluation import score
    from ...processors.tagging import Published, Tagging
    from ..files.labelled import read_labelled
    from ..state.backend import connect
    from ..terminal.scorecard import scorecard_text

    labelled, taggers = read_labelled(file), Taggers(settings.model or ())
    if category is None:
        card = score(Tagging(taggers, lambda shelf: Published()), labelled, DEFAULT_CATEGORY)
    else:
        with connect(settings) as backend:
            category_shelves(backend.store, category)
            card = score(Tagging(taggers, LiveVersions(backend.store)), labelled, category)
    if json:
        sys.stdout.buffer.write(msgspec.json.encode(card) + b"\n")
    else:
        print(scorecard_text(card, labelled))


COMMANDS = (feedback, evaluate)
