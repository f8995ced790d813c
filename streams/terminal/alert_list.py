"""Print alerts for a person to read."""

from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ...models.quoting import tidy
from ...processors.queries.alerts import AlertRow

_QUOTES = 3


def print_alerts(alerts: Sequence[AlertRow]) -> None:
    console = Console(highlight=False)
    for alert in alerts:
        status = alert.status, "red" if alert.open else "dim"
        console.print(Text.assemble((tidy(alert.title), "bold"), "  ", status, f"  {alert.id}"))
        lines = [Text(tidy(alert.message))]
        if (later := alert.complaints - alert.count) > 0:
            lines[0].append(f" There were {later:,} more up to {alert.last_complaint_at:%Y-%m-%d}.")
        lines += [Text(f"“{tidy(each.sentence)}”", "dim") for each in alert.evidence[-_QUOTES:]]
        console.print(Padding(Text("\n").join(lines), (0, 0, 1, 2), expand=False))
    if not alerts:
        console.print("There are no such alerts.")
