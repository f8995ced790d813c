"""The commands that group or find reviews by meaning: `problems`, `strengths` and `search`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from ...models.discovery.options import DEFAULT_ENCODER
from ...processors.filters import Filter
from ...processors.queries import HITS_SHOWN, MOST_HITS, PROBLEMS_SAMPLE, PROBLEMS_SHOWN
from ..flags import Argument, Option
from ..settings import EncoderName, Settings
from .exporting import Output


@dataclass(frozen=True, slots=True)
class ProblemOptions:
    """The flags that `problems` and `strengths` share."""

    top: Annotated[int, Option(min=1, help="How many to list for each category.")] = PROBLEMS_SHOWN
    no_aspect: Annotated[bool, Option(help="List only those that no aspect covers yet.")] = False
    sample: Annotated[
        int, Option(min=1, variable="", help="How many of a category's latest reviews to read.")
    ] = PROBLEMS_SAMPLE
    encoder: EncoderName = DEFAULT_ENCODER


def problems(
    settings: Settings, wanted: Filter, options: ProblemOptions, output: Output = None
) -> None:
    """List what exactly customers complain of, the most harmful first.

    A terminal gets a table; a pipe gets JSON Lines.
    """
    _list("negative", settings, wanted, options, output)


def strengths(
    settings: Settings, wanted: Filter, options: ProblemOptions, output: Output = None
) -> None:
    """List what exactly customers praise, common and specific praise first.

    A terminal gets a table; a pipe gets JSON Lines.
    """
    _list("positive", settings, wanted, options, output)


def search(
    text: Annotated[str, Argument(help='What to look for, such as "the port is loose".')],
    settings: Settings,
    wanted: Filter,
    top: Annotated[
        int, Option(min=1, max=MOST_HITS, help="How many reviews to list.")
    ] = HITS_SHOWN,
    encoder: EncoderName = DEFAULT_ENCODER,
    output: Output = None,
) -> None:
    """Find the reviews that say something, in any words, the best first.

    A terminal gets a table; a pipe gets JSON Lines.
    """
    from ...processors.queries import search as query
    from ..files.writing import write_rows
    from ..runtime.state import selected_with_encoder

    with selected_with_encoder(settings, wanted, encoder) as (selection, encoding):
        hits = query.search(selection, encoding, text, top=top)
    if output or not sys.stdout.isatty():
        write_rows(hits, query.Hit, output)
    else:
        from ..terminal.tables import print_hits

        print_hits(hits)


def _list(
    side: Literal["negative", "positive"],
    settings: Settings,
    wanted: Filter,
    options: ProblemOptions,
    output: Path | None,
) -> None:
    from ...processors.queries import problems as query
    from ..files.writing import write_rows
    from ..runtime.state import selected_with_encoder

    with selected_with_encoder(settings, wanted, options.encoder) as (selection, encoding):
        limits = {"top": options.top, "sample": options.sample}
        rows = query.problems(selection, encoding, side, **limits, no_aspect=options.no_aspect)
        if output or not sys.stdout.isatty():
            write_rows(rows, query.ProblemRow, output)
        else:
            from ..terminal.tables import print_problems

            print_problems(rows, "Problem" if side == "negative" else "Strength")


COMMANDS = (problems, strengths, search)
