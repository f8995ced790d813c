"""`export reviews` and `export aspects`."""

from pathlib import Path
from typing import Annotated

from ..flags import Option
from ..settings import Settings

Output = Annotated[
    Path | None,
    Option(
        flags=("--output", "-o"),
        help="A .jsonl, .csv or .parquet file. Default: JSON Lines on stdout.",
    ),
]


def reviews(settings: Settings, output: Output = None) -> None:
    """Every review with its mentions, by category and time."""
    from ...processors.events import TaggedReview
    from ...processors.queries.reviews import all_reviews
    from ..files.writing import write_rows
    from ..state.backend import connect

    with connect(settings) as backend:
        write_rows(all_reviews(backend.store), TaggedReview, output)


def aspects(settings: Settings, output: Output = None) -> None:
    """Each product's aspects: counts of reviews, a score and its interval."""
    from ...processors.queries.aspects import AspectRow, all_aspects
    from ..files.writing import write_rows
    from ..state.backend import connect

    with connect(settings) as backend:
        write_rows(all_aspects(backend.store), AspectRow, output)


EXPORTS = (reviews, aspects)
