"""The commands whose answers can be sent to others: `compare`, `summary` and `report`."""

import logging
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import click

from ...models.discovery.options import DEFAULT_ENCODER
from ...processors.filters import Filter
from ...processors.queries import COMPLAINTS_SAMPLE, FIELDS
from ..flags import Argument, Option
from ..settings import EncoderName, Settings
from .exporting import Output

log = logging.getLogger(__name__)


def compare(
    a: Annotated[
        str, Argument(help="The first group's value of --by, such as 2024Q1, 2024-03 or 1-2.")
    ],
    b: Annotated[str, Argument(help="The second group's value. Each difference is B minus A.")],
    by: Annotated[str, Option(metavar="FIELD", variable="", help=f"Group reviews by {FIELDS}")],
    settings: Settings,
    wanted: Filter,
    problems: Annotated[
        bool, Option(variable="", help="Add a row for each problem. A table always has them.")
    ] = False,
    sample: Annotated[
        int, Option(min=100, variable="", help="Find problems in about this many complaints.")
    ] = COMPLAINTS_SAMPLE,
    encoder: EncoderName = DEFAULT_ENCODER,
    output: Output = None,
) -> None:
    """Compare what two groups of reviews complain of, and tell real change from a change of mix.

    A terminal gets a table; a pipe gets JSON Lines.
    """
    from ...processors.queries import comparison
    from ..files.writing import write_rows
    from ..runtime.state import selected_with_encoder

    is_table = not output and sys.stdout.isatty()
    with selected_with_encoder(settings, wanted, encoder) as (selection, encoding):
        by_meaning = encoding if problems or is_table else None
        found = comparison.compare(selection, by, a, b, by_meaning, sample=sample)
    if is_table:
        from ..terminal.tables import print_comparison

        print_comparison(found.aspects + found.problems, a, b)
    else:
        write_rows(found.aspects + found.problems, comparison.ComparisonRow, output)
    for note in found.notes:
        log.info("%s", note)
    if found.aspects and not by_meaning:
        log.info("Add --problems to compare specific problems too.")


def summary(
    settings: Settings,
    wanted: Filter,
    products: Annotated[
        list[str] | None, Argument(help="The products' ids. The default is every product.")
    ] = None,
    output: Output = None,
) -> None:
    """Write a "customers say" paragraph for each product, with the reviews behind each claim.

    A terminal gets the paragraphs; a pipe gets JSON Lines.
    """
    from ...models.quoting import tidy
    from ...processors.queries.product_summary import ProductSummary, product_summaries
    from ..files.writing import write_rows
    from ..runtime.state import selected

    if products:
        wanted = replace(wanted, product=[*products, *(wanted.product or ())])
    with selected(settings, wanted) as selection:
        if output or not sys.stdout.isatty():
            write_rows(product_summaries(selection), ProductSummary, output)
            return
        for each in product_summaries(selection):
            click.secho(tidy(each.product_id), bold=True)
            text = each.text or "Too few of its reviews agree on anything."
            click.echo(click.wrap_text(text, preserve_paragraphs=True) + "\n")


def report(
    output: Annotated[
        Path,
        Option(flags=("--output", "-o"), variable="", help="The .html or .xlsx file to write."),
    ],
    settings: Settings,
    wanted: Filter,
    encoder: EncoderName = DEFAULT_ENCODER,
) -> None:
    """Write a report to send on: what changed, top problems, products, and what to fix first."""
    from ..reports import write_report

    write_report(output, settings, wanted, encoder)
    log.info("Wrote %s.", output)


COMMANDS = (compare, summary, report)
