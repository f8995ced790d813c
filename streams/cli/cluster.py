"""The worker and the producer, and the commands that look after a state."""

import logging
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from ...models.errors import UserError
from ..files.options import ReadOptions, RecordOptions
from ..flags import Argument, Option
from ..monitoring import Monitoring
from ..settings import Settings

log = logging.getLogger(__name__)


def worker(
    settings: Settings,
    reading: RecordOptions,
    monitoring: Monitoring,
    stall_seconds: Annotated[
        float, Option(min=1, help="/healthz fails when there is lag and no progress for this long.")
    ] = 120,
) -> None:
    """Tag the reviews that arrive on Kafka, and store them. Run as many as the load needs."""
    from ..worker.worker import run_worker

    run_worker(settings, reading, monitoring, stall_seconds)


def send(
    files: Annotated[list[Path], Argument(help="Any file that `run` reads.")],
    settings: Settings,
    reading: ReadOptions,
) -> None:
    """Produce files of reviews to Kafka, for the workers to tag."""
    from ..runtime import sending

    sending.send(files, settings, reading)


def rebuild(settings: Settings) -> None:
    """Fill Redis again from the database, now. A worker or a server does so by itself."""
    from ..redis import ServingStore
    from ..runtime.relay import relay
    from ..runtime.state import connect

    if not settings.redis:
        raise UserError("Name the Redis to fill with --redis URL.")
    with connect(settings) as database, closing(ServingStore(database, settings)) as redis:
        redis.refill()
        relay(database, redis, wait=True)
    log.info("Redis is in step with the database.")


def migrate(settings: Settings) -> None:
    """Move a state into a database: the state folder's, or that of a cluster in format 1."""
    from ..runtime.backup import move_to_postgresql
    from ..runtime.format_1.cluster import has_cluster_state, migrate_cluster

    if has_cluster_state(settings):
        reviews = migrate_cluster(settings)
    elif settings.database:
        reviews = move_to_postgresql(settings)
    else:
        raise UserError(
            "There is nothing to migrate. Give --database URL to copy the state folder into "
            "PostgreSQL, or the --kafka, --redis and --prefix of a cluster in format 1."
        )
    log.info("The database holds %s reviews.", f"{reviews:,}")


def backup(
    folder: Annotated[Path, Argument(help="A new folder. Use it with --state, or `migrate` it.")],
    settings: Settings,
) -> None:
    """Copy the database, SQLite or PostgreSQL, to a state folder while it is in use."""
    from ..runtime.backup import back_up

    back_up(settings, folder)
    log.info("The backup is in %s.", folder)


def list_(settings: Settings) -> None:
    """Print each dead letter as a line of JSON: its id, the reason, and the original."""
    import msgspec

    from ...processors.dead_letters import all_letters
    from ..runtime.state import connect
    from ..worker.replaying import Listed

    with connect(settings) as database, database.read() as db:
        for letter in all_letters(db):
            sys.stdout.buffer.write(msgspec.json.encode(Listed.of(letter)) + b"\n")


def replay(
    settings: Settings,
    reading: RecordOptions,
    file: Annotated[
        Path | None, Argument(help="Lines of `dead list`, mended. Default: all, as they are.")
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
        log.warning("%d were not replayed, since they are gone.", len(mended) - replayed)


def drop(
    settings: Settings,
    ids: Annotated[list[str] | None, Argument(help="As `dead list` prints them.")] = None,
    all_: Annotated[bool, Option(help="Drop every one.")] = False,
) -> None:
    """Give up on dead letters, and delete them."""
    from ...processors import dead_letters
    from ...processors.decoding.values import mend
    from ..runtime.pipeline import open_pipeline

    if bool(ids) == all_:
        raise UserError("Name the dead letters to drop, or give --all.")
    with open_pipeline(settings) as pipeline, pipeline.database.write() as db:
        chosen = map(mend, ids) if ids else (letter.id for letter in dead_letters.all_letters(db))
        dropped = dead_letters.drop(db, list(chosen))
    log.info("Dropped %s dead letters.", f"{dropped:,}")


COMMANDS = (worker, send, rebuild, migrate, backup)
DEAD_LETTER_COMMANDS = (list_, replay, drop)
