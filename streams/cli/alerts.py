"""The `alerts` commands, which list the alerts and mark them as handled."""

import logging
import sys
from typing import Annotated

from ...processors.filters import Filter
from ...processors.queries import AlertStatus
from ..flags import Argument, Option
from ..settings import Settings
from .exporting import Output

log = logging.getLogger(__name__)


def list_(
    settings: Settings,
    wanted: Filter,
    status: Annotated[
        AlertStatus | None, Option(variable="", help="List only the alerts that have this status.")
    ] = None,
    output: Output = None,
) -> None:
    """List the alerts, oldest first. `alerts` alone does the same.

    A terminal gets them with their quotes; a pipe gets JSON Lines.
    """
    from ...processors.queries.alerts import AlertRow, all_alerts
    from ..files.writing import write_rows
    from ..runtime.state import selected

    with selected(settings, wanted) as selection:
        rows = all_alerts(selection, status=status)
    if output or not sys.stdout.isatty():
        write_rows(rows, AlertRow, output)
    else:
        from ..terminal.tables import print_alerts

        print_alerts(rows)


def ack(
    ids: Annotated[list[str], Argument(help="The alerts' ids, as `alerts` lists them.")],
    settings: Settings,
) -> None:
    """Mark alerts as handled, so that they are no longer open."""
    from ...processors.queries.alerts import acknowledge
    from ..runtime.pipeline import open_pipeline

    with open_pipeline(settings) as pipeline:
        for alert in acknowledge(pipeline.database, ids):
            log.info("Acknowledged %s: %s.", alert.id, alert.title)


COMMANDS = (list_, ack)
