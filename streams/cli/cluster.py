"""The cluster's worker and producer, and the commands that look after a state."""

import logging
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from ...models.errors import UserError
from ..files.options import ReadOptions
from ..flags import Argument, Option
from ..monitoring import Monitoring
from ..settings import Settings

log = logging.getLogger(__name__)


def worker(
    settings: Settings,
    monitoring: Monitoring,
    stall_seconds: Annotated[
        float, Option(min=1, help="/healthz fails when there is lag and no progress for this long.")
    ] = 120,
) -> None:
    """Tag a cluster's reviews and count them. Run as many workers as the load needs."""
    from ..cluster.worker import run_worker

    run_worker(settings, monitoring, stall_seconds)


def send(
    files: Annotated[list[Path], Argument(help="Any file that `run` reads.")],
    settings: Settings,
    reading: ReadOptions,
) -> None:
    """Produce files of reviews to a cluster, for its workers to tag."""
    from ..cluster import sending

    sending.send(files, settings, reading)


def rebuild(settings: Settings) -> None:
    """Empty a cluster's Redis and fill it again from Kafka. Workers wait meanwhile."""
    from ...processors.queries.shelves import shelves
    from ..cluster import rebuilding
    from ..cluster.backend import Cluster
    from ..terminal.progress import progress

    with closing(Cluster(settings)) as cluster:
        with progress("Rebuilding") as report:
            rebuilding.rebuild(cluster, report)
        log.info("Redis holds %s reviews.", f"{sum(shelves(cluster.store).values()):,}")


def migrate(settings: Settings) -> None:
    """Copy the embedded state in --state onto the new cluster at --kafka and --redis."""
    from ..cluster.backend import connected
    from ..state import copying
    from ..state.embedded import Embedded

    with closing(Embedded(settings, create=False)) as source, connected(settings) as cluster:
        log.info("Copied %s reviews.", f"{copying.migrate(source.store, cluster):,}")


def backup(
    folder: Annotated[Path, Argument(help="A new folder. Use it with --state, or `migrate` it.")],
    settings: Settings,
) -> None:
    """Copy the state, embedded or a cluster's, while it is in use."""
    from ..state.copying import back_up

    back_up(settings, folder)
    log.info("The backup is in %s.", folder)


def list_(settings: Settings) -> None:
    """Print each dead letter as a line of JSON: its id, the reason, and the original."""
    import msgspec

    from ..cluster.backend import connected
    from ..cluster.dead_letters import Listed, dead_letters

    with connected(settings) as cluster:
        for letter in dead_letters(cluster.store):
            sys.stdout.buffer.write(msgspec.json.encode(Listed.of(letter)) + b"\n")


def replay(
    settings: Settings,
    file: Annotated[
        Path | None, Argument(help="Lines of `dead list`, mended. Default: all, as they are.")
    ] = None,
) -> None:
    """Send dead letters again. Any that still cannot be used comes back."""
    from ..cluster import replaying
    from ..cluster.backend import connected

    mended = list(replaying.read_mended(file)) if file else None
    with connected(settings) as cluster:
        sent = replaying.replay(cluster, mended)
    log.info("Sent %s dead letters again.", f"{sent:,}")
    if mended and len(mended) > sent:
        log.warning("%d were not sent: they are gone, or still unreadable.", len(mended) - sent)


def drop(
    settings: Settings,
    ids: Annotated[list[str] | None, Argument(help="As `dead list` prints them.")] = None,
    all_: Annotated[bool, Option(help="Drop every one.")] = False,
) -> None:
    """Give up on dead letters, and delete them."""
    from ...processors.store.transaction import transact
    from ..cluster.backend import connected
    from ..cluster.dead_letters import dead_letters, forget

    if bool(ids) == all_:
        raise UserError("Name the dead letters to drop, or give --all.")
    with connected(settings) as cluster:
        chosen = ids or [letter.id for letter in dead_letters(cluster.store)]
        dropped = transact(cluster.store, lambda transaction: forget(transaction, chosen))
    log.info("Dropped %s dead letters.", f"{dropped:,}")


COMMANDS = (worker, send, rebuild, migrate, backup)
DEAD_LETTER_COMMANDS = (list_, replay, drop)
