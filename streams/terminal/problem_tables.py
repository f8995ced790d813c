"""Problems, strengths and a search's hits, as tables for the terminal."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...models.quoting import tidy
from ...processors.queries.problems import ProblemRow

if TYPE_CHECKING:
    from ...processors.queries.search import Hit

_LONGEST_QUOTE = 160


def print_problems(rows: Iterable[ProblemRow], heading: str) -> None:
    console, found = Console(highlight=False), False
    for (category, language), own in groupby(rows, lambda row: (row.category, row.language)):
        console.print(Text(tidy(f"{category}/{language}"), "bold"))
        console.print(problem_table(own, heading), "")
        found = True
    if not found:
        console.print("Nothing specific is said by several of these reviews.")


def problem_table(rows: Iterable[ProblemRow], heading: str) -> Table:
    table = _table()
    table.add_column(heading, style="bold", max_width=36)
    for figure in ("Reviews", "Share", "Stars"):
        table.add_column(figure, justify="right", no_wrap=True)
    table.add_column("Aspect", max_width=18)
    table.add_column("In their words")
    for row in rows:
        stars = "" if row.stars_lost is None else f"{0 - row.stars_lost:+.1f}"
        # The best quote is often the name over again.
        quote = Text(min(row.quotes, key=lambda each: row.name.casefold() in each.casefold()))
        quote.truncate(_LONGEST_QUOTE, overflow="ellipsis")
        figures = f"{row.reviews:,}", f"{row.share:.1%}", stars
        table.add_row(Text(row.name), *figures, Text(tidy(row.aspect or "")), quote)
    return table


def print_hits(hits: Sequence["Hit"]) -> None:
    table = _table()
    table.add_column("Score", justify="right", no_wrap=True)
    table.add_column("Review", overflow="fold")
    table.add_column("Stars", justify="right", no_wrap=True)
    table.add_column("In their words")
    for hit in hits:
        stars = f"{hit.rating:g}" if hit.rating else ""
        table.add_row(f"{hit.score:.2f}", Text(tidy(hit.review_id)), stars, Text(hit.sentence))
    Console(highlight=False).print(table if hits else "None of these reviews says that.")


def _table() -> Table:
    return Table(box=None, pad_edge=False, header_style="dim", padding=(0, 1))
