"""The `dead` commands, which list, replay and drop the records that could not be used."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from ...models.errors import UserError
from ..files.options import RecordOptions
from ..flags import Argument, Option
from ..settings import Settings

log = logging.getLogger(__name__)


def list_(settings: Settings) -> None:
    """Print each dead letter as a line of JSON with its id, its reason and the original."""
    import msgspec

    from ...processors.dead_letters import all_letters
    from ..runtime.state import connect
    from ..worker.replaying import ListedLetter

    with connect(settings) as database, database.read() as db:
        for letter in all_letters(db):
            sys.stdout.buffer.write(msgspec.json.encode(ListedLetter.of(letter)) + b"\n")


def replay(
    settings: Settings,
    reading: RecordOptions,
    file: Annotated[
        Path | None,
        Argument(help="Corrected lines from `dead list`. By default all are replayed unchanged."),
    ] = None,
) -> None:
    """Process dead letters again. Any that still cannot be used is kept."""
    from ..runtime.pipeline import open_pipeline
    from ..worker import replaying

    mended = list(replaying.read_mended(file)) if file else None
    with open_pipeline(settings) as pipeline:
        replayed, kept = replaying.replay(pipeline, reading, mended)
    log.info("Replayed %s dead letters; %s are still unusable.", f"{replayed:,}", f"{kept:,}")
    if mended and len(mended) > replayed:
        log.warning(
            "%d were not replayed, since they are no longer stored.", len(mended) - replayed
        )


def drop(
    settings: Settings,
    ids: Annotated[
        list[str] | None, Argument(help="The dead letters' ids, from `dead list`.")
    ] = None,
    all_: Annotated[bool, Option(help="Drop every dead letter.")] = False,
) -> None:
    """Delete dead letters without replaying them."""
    from ...processors import dead_letters
    from ...processors.decoding.values import replace_unstorable
    from ..runtime.pipeline import open_pipeline

    if bool(ids) == all_:
        raise UserError("Name the dead letters to drop, or give --all.")
    with open_pipeline(settings) as pipeline, pipeline.database.write() as db:
        chosen = (
            map(replace_unstorable, ids)
            if ids
            else (letter.id for letter in dead_letters.all_letters(db))
        )
        dropped = dead_letters.drop(db, list(chosen))
    log.info("Dropped %s dead letters.", f"{dropped:,}")


COMMANDS = (list_, replay, drop)
