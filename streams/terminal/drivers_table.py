"""Drivers as a table for the terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from ...models.quoting import printable
from ...processors.queries.drivers import Drivers

_WORDING = {
    "stars": ("reviews", "Stars each", "Gain"),
    "sales": ("product-weeks", "Full support", "Weekly gain"),
}


def print_drivers(fits: Iterable[Drivers]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for fit in fits:
        if not fit.drivers:
            continue
        unit, effect, worth = _WORDING[fit.drivers[0].outcome]
        title = f"{fit.category}/{fit.language}: {fit.observations:,} {unit}, R² {fit.r_squared}"
        table = Table(
            "Fix first", title=printable(title), title_justify="left", box=box.SIMPLE_HEAD
        )
        for heading in ("Complaints", effect, worth, "95% interval"):
            table.add_column(heading, justify="right")
        for driver in fit.drivers:
            table.add_row(
                printable(driver.aspect),
                f"{driver.complaint_share:.1%}",
                f"{driver.coefficient:+,.2f} ± {driver.standard_error:,.2f}",
                f"{driver.worth:+,.3f}",
                f"{driver.worth_low:+,.3f} to {driver.worth_high:+,.3f}",
            )
        console.print(table)
