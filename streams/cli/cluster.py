"""The commands that run a cluster (`worker`, `send`) or maintain what it stores."""

import logging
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
        float, Option(min=1, help="Fail /healthz if records wait this long with no progress.")
    ] = 120,
) -> None:
    """Tag the reviews that arrive on Kafka, and store them. Run as many as the load needs."""
    from ..worker.worker import run_worker

    run_worker(settings, reading, monitoring, stall_seconds)


def send(
    files: Annotated[
        list[Path], Argument(help="The review files, in any format that `run` reads.")
    ],
    settings: Settings,
    reading: ReadOptions,
) -> None:
    """Send files of reviews to the Kafka input topic, for the workers to tag."""
    from ..runtime import sending

    sending.send(files, settings, reading)


def rebuild(settings: Settings) -> None:
    """Refill Redis from the database now. A worker or a server also does this by itself."""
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
    """Copy a state folder into PostgreSQL, or a format 1 cluster's state into a database."""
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
    folder: Annotated[
        Path,
        Argument(
            help="A new folder. To restore it, pass it as --state to any command or `migrate`."
        ),
    ],
    settings: Settings,
) -> None:
    """Copy the database, SQLite or PostgreSQL, to a state folder while it is in use."""
    from ..runtime.backup import back_up

    back_up(settings, folder)
    log.info("The backup is in %s.", folder)


COMMANDS = (worker, send, rebuild, migrate, backup)
