"""Lay out problems, search hits, comparisons, drivers, alerts and scorecards for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ...models.quoting import printable, tidy

# Importing these would make each command load the libraries of all the others.
if TYPE_CHECKING:
    from ...models.tagger.gold import Gold
    from ...processors.feedback.evaluation import Scorecard
    from ...processors.queries.alerts import AlertRow
    from ...processors.queries.comparison import ComparisonRow
    from ...processors.queries.drivers import Drivers
    from ...processors.queries.problems import ProblemRow
    from ...processors.queries.search import Hit

_LONGEST_QUOTE = 160
_FINDINGS = {"mix": "mix of products", "unclear": "differs, cause unclear", "none": "no change"}
_DRIVER_HEADINGS = {
    "stars": ("reviews", "Stars each", "Gain"),
    "sales": ("product-weeks", "Full support", "Weekly gain"),
}
_QUOTES_PER_ALERT = 3
_CONFUSIONS_SHOWN = 4
_CONTEXT_CHARACTERS = 45


def print_problems(rows: Iterable[ProblemRow], heading: str) -> None:
    """Print a table of problems or strengths for each category."""
    console, found = Console(highlight=False), False
    for (category, language), own in groupby(rows, lambda row: (row.category, row.language)):
        console.print(Text(tidy(f"{category}/{language}"), "bold"))
        console.print(problem_table(own, heading), "")
        found = True
    if not found:
        console.print("Nothing specific is said by several of these reviews.")


def problem_table(rows: Iterable[ProblemRow], heading: str) -> Table:
    """Lay out problems or strengths as a table whose first column has this heading."""
    table = plain_table()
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


def print_hits(hits: Sequence[Hit]) -> None:
    """Print a search's hits as a table."""
    table = plain_table()
    table.add_column("Score", justify="right", no_wrap=True)
    table.add_column("Review", overflow="fold")
    table.add_column("Stars", justify="right", no_wrap=True)
    table.add_column("In their words")
    for hit in hits:
        stars = f"{hit.rating:g}" if hit.rating else ""
        table.add_row(f"{hit.score:.2f}", Text(tidy(hit.review_id)), stars, Text(hit.sentence))
    Console(highlight=False).print(table if hits else "None of these reviews says that.")


def plain_table() -> Table:
    """Make an empty table with no borders and dim headings."""
    return Table(box=None, pad_edge=False, header_style="dim", padding=(0, 1))


def print_comparison(rows: Iterable[ComparisonRow], a: str, b: str) -> None:
    """Print a table for each category that compares the groups `a` and `b`."""
    console = Console(highlight=False, markup=False, emoji=False)
    for _, group in groupby(rows, lambda row: (row.kind, row.category, row.language)):
        first, *_ = own = list(group)
        sizes = f"  complaints in {first.a_reviews:,} reviews and in {first.b_reviews:,}"
        console.print(Text.assemble((tidy(f"{first.category}/{first.language}"), "bold"), sizes))
        table = plain_table()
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


def print_drivers(fits: Iterable[Drivers]) -> None:
    """Print a table for each category that ranks its aspects by what a fix is worth."""
    console = Console(markup=False, emoji=False, highlight=False)
    for fit in fits:
        if not fit.drivers:
            continue
        unit, effect, worth = _DRIVER_HEADINGS[fit.drivers[0].outcome]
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


def print_alerts(alerts: Sequence[AlertRow]) -> None:
    """Print each alert with its status, message and latest quotes."""
    console = Console(highlight=False)
    for alert in alerts:
        status = alert.status, "red" if alert.open else "dim"
        console.print(Text.assemble((tidy(alert.title), "bold"), "  ", status, f"  {alert.id}"))
        lines = [Text(tidy(alert.message))]
        if (later := alert.complaints - alert.count) > 0:
            lines[0].append(f" There were {later:,} more up to {alert.last_complaint_at:%Y-%m-%d}.")
        lines += [
            Text(f"“{tidy(each.sentence)}”", "dim") for each in alert.evidence[-_QUOTES_PER_ALERT:]
        ]
        console.print(Padding(Text("\n").join(lines), (0, 0, 1, 2), expand=False))
    if not alerts:
        console.print("There are no such alerts.")


def scorecard_text(card: Scorecard, labelled: Sequence[Gold]) -> str:
    """Format a tagger's scores, calibration and worst confusions as text."""
    polarity, found = card.polarity, card.end_to_end
    lines = [
        f"{polarity.count:,} labelled terms in {card.texts:,} texts",
        "",
        f"Accuracy           {polarity.accuracy:.3f}",
        f"Macro F1           {polarity.macro_f1:.3f}",
        f"End-to-end F1      {found.f1:.3f}  (precision {found.precision:.3f}, "
        f"recall {found.recall:.3f})",
        f"Calibration error  {polarity.calibration_error:.3f}",
        "",
        "Confidence  Right  Terms",
        *(f"{b.confidence:10.2f}  {b.accuracy:5.2f}  {b.count:5,}" for b in polarity.bins),
    ]
    if polarity.confusions:
        lines += "", "Worst confusions, with the most confident mistakes"
    for confusion in polarity.confusions[:_CONFUSIONS_SHOWN]:
        lines.append(f"{confusion.gold} read as {confusion.predicted}: {confusion.count:,}")
        for mistake in confusion.examples:
            quote = _in_context(labelled[mistake.text].text, mistake.start, mistake.end)
            lines.append(f"  {mistake.confidence:.2f}  {printable(quote)}")
    return "\n".join(lines)


def _in_context(text: str, start: int, end: int) -> str:
    before, after = (
        text[max(0, start - _CONTEXT_CHARACTERS) : start],
        text[end : end + _CONTEXT_CHARACTERS],
    )
    return f"{before}[{text[start:end]}]{after}"
