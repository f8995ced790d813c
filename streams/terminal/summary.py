"""Print the summary for a person to read."""

from collections.abc import Sequence
from io import StringIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...models.quoting import tidy
from ...processors.queries.alerts import all_alerts
from ...processors.queries.summary import ShelfSummary, SummaryLine, summarise
from ...processors.store.interface import Store

_BAR_WIDTH = 10
_WIDEST = 130
_MOST_SHELVES, _MOST_ALERTS = 20, 5


def print_summary(store: Store) -> None:
    """Each shelf's aspects, and then the latest alerts."""
    console = Console(highlight=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    _write(console, summarise(store))
    if raised := list(all_alerts(store)):
        latest = raised[-_MOST_ALERTS:]
        more = f", the latest of {len(raised):,}" if len(latest) < len(raised) else ""
        console.print(Text.assemble(("\nAlerts", "bold"), more))
        for alert in latest:
            console.print(Text(f"{alert.at:%Y-%m-%d}  {tidy(alert.message)}"), soft_wrap=True)


def summary_text(shelves: Sequence[ShelfSummary]) -> str:
    text = StringIO()
    _write(Console(file=text, width=_WIDEST, force_jupyter=False, color_system=None), shelves)
    return text.getvalue()


def _write(console: Console, shelves: Sequence[ShelfSummary]) -> None:
    for shelf in shelves[:_MOST_SHELVES]:
        console.print()
        console.print(_heading(shelf))
        if shelf.note:
            console.print(Text(tidy(shelf.note), "yellow"))
        if shelf.subjects:
            console.print(_table(shelf))
    if more := shelves[_MOST_SHELVES:]:
        console.print(f"\n{len(more)} smaller categories are in `aspectstream export aspects`.")


def _heading(shelf: ShelfSummary) -> Text:
    facts = [_count(shelf.reviews, "review")]
    if shelf.products:
        facts.append(_count(shelf.products, "product"))
    if shelf.stars:
        facts.append(f"{shelf.stars:.1f} stars")
    if shelf.coverage is not None:
        facts.append(f"{shelf.coverage:.0%} of mentions have an aspect")
    name = shelf.category if shelf.language == "en" else f"{shelf.category} ({shelf.language})"
    return Text.assemble((tidy(name), "bold"), "  ", " · ".join(facts))


def _table(shelf: ShelfSummary) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim", padding=(0, 1))
    table.add_column("Aspect" if shelf.lexicon else "Term", style="bold", max_width=22)
    table.add_column("Reviews", justify="right", no_wrap=True)
    table.add_column("Praise █ ░ complaint", no_wrap=True)
    table.add_column("In their words")
    for subject in shelf.subjects:
        reviews = subject.positive + subject.neutral + subject.negative
        table.add_row(Text(tidy(subject.name)), f"{reviews:,}", _bar(subject), _quotes(subject))
    return table


def _bar(subject: SummaryLine) -> Text:
    reviews = subject.positive + subject.neutral + subject.negative
    praise, complaint = subject.positive / reviews, subject.negative / reviews
    left = round(praise * _BAR_WIDTH)
    right = min(round(complaint * _BAR_WIDTH), _BAR_WIDTH - left)
    return Text.assemble(
        f"{praise:4.0%} ",
        ("█" * left, "green"),
        ("·" * (_BAR_WIDTH - left - right), "dim"),
        ("░" * right, "red"),
        f" {complaint:.0%}",
    )


def _quotes(subject: SummaryLine) -> Table:
    quotes = Table.grid(padding=(0, 1))
    for sign, colour, quote in (("+", "green", subject.praise), ("−", "red", subject.complaint)):
        if quote:
            shortened = Text(quote)
            shortened.truncate(160, overflow="ellipsis")
            quotes.add_row(Text(sign, colour), shortened)
    return quotes


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
