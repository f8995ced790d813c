"""The `drivers` command, which ranks what to fix, and `highlights`, which picks reviews."""

import logging
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from ...models.discovery.options import DEFAULT_ENCODER
from ...models.errors import UserError
from ...processors.filters import Filter
from ...processors.queries import DRIVERS_SAMPLE
from ..flags import Argument, Option
from ..settings import EncoderName, Settings
from .exporting import Output

log = logging.getLogger(__name__)


def drivers(
    settings: Settings,
    wanted: Filter,
    sales: Annotated[
        Path | None,
        Option(metavar="FILE", help="Rank by sales, from columns product_id, week and sales."),
    ] = None,
    pooled: Annotated[
        bool, Option(help="Compare sales across products, not only over time.")
    ] = False,
    sample: Annotated[
        int, Option(min=100, help="How many of a category's latest reviews to fit stars on.")
    ] = DRIVERS_SAMPLE,
    output: Output = None,
) -> None:
    """Rank what to fix first, by what each aspect is worth in stars or in sales.

    This is association, not cause. A terminal gets a table; a pipe gets JSON Lines.
    """
    from ...processors.queries.drivers import ASSOCIATION, Driver, star_drivers
    from ...processors.queries.sales import sales_drivers
    from ..files.sales import read_sales
    from ..files.writing import write_rows
    from ..runtime.state import selected
    from ..terminal.tables import print_drivers

    sold = read_sales(sales) if sales else None
    with selected(settings, wanted) as selection:
        fits = [
            sales_drivers(part, sold, pooled=pooled) if sold else star_drivers(part, sample=sample)
            for part in selection.by_name()
        ]
    for fit in fits:
        if not fit.drivers:
            log.info("%s/%s: %s", fit.category, fit.language, fit.note)
    if output or not sys.stdout.isatty():
        write_rows((driver for fit in fits for driver in fit.drivers), Driver, output)
    else:
        print_drivers(fits)
    log.info(ASSOCIATION)


def highlights(
    settings: Settings,
    wanted: Filter,
    products: Annotated[list[str] | None, Argument(help="The products' ids.")] = None,
    all_: Annotated[bool, Option(help="Choose highlights for every product.")] = False,
    top: Annotated[
        int, Option(min=1, max=50, help="How many reviews to choose for each product.")
    ] = 5,
    words: Annotated[
        int | None, Option(min=1, help="The most words that a product's chosen reviews may total.")
    ] = None,
    user: Annotated[str | None, Option(help="Weight opinions by this user's priorities.")] = None,
    method: Annotated[
        Literal["default", "clusters", "clusters-doc2vec"],
        Option(
            variable="ASPECTSTREAM_HIGHLIGHTS_METHOD",
            help="How to choose. The other two cluster reviews by sentence vectors or Doc2Vec.",
        ),
    ] = "default",
    points: Annotated[
        Literal["specific", "aspects"] | None,
        Option(
            help="List specific strengths and problems as the pros and cons, which takes seconds "
            "a product at first, or list aspects. The default is specific, or aspects with --all."
        ),
    ] = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    output: Output = None,
) -> None:
    """Choose the few reviews that cover a product's opinions, and list its pros and cons."""
    from ...models.arrays import Embed
    from ...processors.queries.briefs import Brief, briefs
    from ..files.writing import write_rows
    from ..runtime.state import selected_with_encoder

    if products:
        wanted = replace(wanted, product=[*products, *(wanted.product or ())])
    if bool(wanted.product) == all_:
        raise UserError("Name some products, or pass --all.")
    if user and method != "default":
        raise UserError("Clusters have no aspects to weight. Leave out --user or --method.")
    with selected_with_encoder(settings, wanted, encoder) as (selection, encoding):
        embed: Embed | None = None
        if method == "clusters":
            from ...models.discovery.encoder import load_encoder

            embed = load_encoder(encoder).embed
        elif method == "clusters-doc2vec":
            from ...models.insights.clusters import doc2vec

            embed = doc2vec
        specific = encoding if points == "specific" or not (points or all_) else None
        rows = briefs(selection, specific, top=top, words=words, user_id=user, embed=embed)
        write_rows(rows, Brief, output)


COMMANDS = (drivers, highlights)
