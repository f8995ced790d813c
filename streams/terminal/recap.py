"""Print the recap that ends an import, for a person to read."""

from collections.abc import Sequence
from io import StringIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...models.quoting import tidy
from ...processors.encoding import Encoding
from ...processors.queries.alerts import all_alerts
from ...processors.queries.recap import CORPORA_SHOWN, CorpusRecap, RecapLine, recap_corpora
from ...processors.queries.selection import Selection
from .progress import progress
from .tables import plain_table, problem_table

_BAR_WIDTH = 10
_WIDEST = 130
_MOST_ALERTS = 5


def print_recap(encoding: Encoding) -> None:
    """Print each corpus's top problems and aspects, and then the latest alerts."""
    console = Console(highlight=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    with encoding.database.read() as db, progress("Finding the top problems", measured=False):
        everything = Selection.of(db)
        recaps, raised = recap_corpora(everything, encoding), all_alerts(everything)
    _write(console, recaps)
    if raised:
        latest = raised[-_MOST_ALERTS:]
        more = f", the latest of {len(raised):,}" if len(latest) < len(raised) else ""
        console.print(Text.assemble(("\nAlerts", "bold"), more))
        for alert in latest:
            console.print(
                Text(f"{alert.id}  {tidy(alert.message)} ({alert.status})"), soft_wrap=True
            )


def recap_text(corpora: Sequence[CorpusRecap]) -> str:
    """Format the recaps of some corpora as plain text."""
    text = StringIO()
    _write(Console(file=text, width=_WIDEST, force_jupyter=False, color_system=None), corpora)
    return text.getvalue()


def _write(console: Console, corpora: Sequence[CorpusRecap]) -> None:
    for corpus in corpora[:CORPORA_SHOWN]:
        console.print()
        console.print(_heading(corpus))
        if corpus.note:
            console.print(Text(tidy(corpus.note), "yellow"))
        if corpus.problems:
            some = f", latest {corpus.problems_of:,} reviews" * (
                corpus.problems_of < corpus.reviews
            )
            console.print(problem_table(corpus.problems, f"Problem{some}"), "")
        if corpus.subjects:
            console.print(_table(corpus))
    if more := corpora[CORPORA_SHOWN:]:
        console.print(f"\n{len(more)} smaller categories are in `aspectstream export aspects`.")


def _heading(corpus: CorpusRecap) -> Text:
    facts = [_count(corpus.reviews, "review")]
    if corpus.copies:
        facts[0] += f" (and {corpus.copies:,} repeated on other products)"
    if corpus.products:
        facts.append(_count(corpus.products, "product"))
    if corpus.stars:
        facts.append(f"{corpus.stars:.1f} stars")
    if corpus.coverage is not None:
        facts.append(f"{corpus.coverage:.0%} of mentions have an aspect")
    name = corpus.category if corpus.language == "en" else f"{corpus.category} ({corpus.language})"
    return Text.assemble((tidy(name), "bold"), "  ", " · ".join(facts))


def _table(corpus: CorpusRecap) -> Table:
    table = plain_table()
    table.add_column("Aspect" if corpus.lexicon else "Term", style="bold", max_width=22)
    table.add_column("Reviews", justify="right", no_wrap=True)
    table.add_column("Praise █ ░ complaint", no_wrap=True)
    table.add_column("In their words")
    for subject in corpus.subjects:
        reviews = subject.positive + subject.neutral + subject.negative
        table.add_row(Text(tidy(subject.name)), f"{reviews:,}", _bar(subject), _quotes(subject))
    return table


def _bar(subject: RecapLine) -> Text:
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


def _quotes(subject: RecapLine) -> Table:
    quotes = Table.grid(padding=(0, 1))
    for sign, colour, quote in (("+", "green", subject.praise), ("−", "red", subject.complaint)):
        if quote:
            shortened = Text(quote)
            shortened.truncate(160, overflow="ellipsis")
            quotes.add_row(Text(sign, colour), shortened)
    return quotes


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
