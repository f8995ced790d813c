"""A comparison's rows as tables for the terminal."""

from collections.abc import Iterable
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...models.quoting import tidy
from ...processors.queries.comparison import ComparisonRow

_FINDINGS = {"mix": "mix of products", "unclear": "differs, cause unclear", "none": "no change"}


def print_comparison(rows: Iterable[ComparisonRow], a: str, b: str) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    for _, group in groupby(rows, lambda row: (row.kind, row.category, row.language)):
        first, *_ = own = list(group)
        sizes = f"  complaints in {first.a_reviews:,} reviews and in {first.b_reviews:,}"
        console.print(Text.assemble((tidy(f"{first.category}/{first.language}"), "bold"), sizes))
        table = Table(box=None, pad_edge=False, header_style="dim", padding=(0, 1))
        table.add_column(first.kind.capitalize(), style="bold", max_width=40)
        is_adjusted = first.adjusted_difference is not None
        for heading in (
            a or "none",
            b or "none",
            "Points",
            "Interval",
            *["Same mix"] * is_adjusted,
        ):
            table.add_column(Text(tidy(heading)[:12]), justify="right", no_wrap=True)
        table.add_column("Finding")
        for row in own:
            figures = [f"{row.a_rate:.1%}", f"{row.b_rate:.1%}", _points(row.difference)]
            figures.append(f"{_points(row.low)} to {_points(row.high)}")
            if row.adjusted_difference is not None:
                figures.append(_points(row.adjusted_difference))
            table.add_row(Text(tidy(row.subject)), *figures, _finding(row))
        console.print(table, "")


def _points(share: float) -> str:
    return f"{round(100 * share, 1) + 0.0:+.1f}"


def _finding(row: ComparisonRow) -> Text:
    if row.change != "real":
        return Text(_FINDINGS[row.change], "dim" if row.change == "none" else "yellow")
    return Text("real rise", "red") if row.is_rise else Text("real fall", "green")
