"""The `export` commands, which write what is stored as JSON Lines, CSV or Parquet."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Struct

from ...processors.filters import Filter
from ...processors.queries import FIELDS
from ..flags import Option
from ..settings import Settings

if TYPE_CHECKING:
    from ...processors.queries.selection import Selection

Output = Annotated[
    Path | None,
    Option(
        flags=("--output", "-o"),
        help="Write to this .jsonl, .csv or .parquet file instead of stdout.",
    ),
]


def reviews(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Export every review with its mentions, ordered by category and time."""
    from ...processors.events import TaggedReview
    from ...processors.queries.reviews import all_reviews

    _export(settings, wanted, output, lambda selection: (all_reviews(selection), TaggedReview))


def mentions(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Export a row for each mention, with its sentence and its review's fields."""
    from ...processors.mentions import MentionRow
    from ...processors.queries.mentions import all_mentions

    _export(settings, wanted, output, lambda selection: (all_mentions(selection), MentionRow))


def aspects(
    settings: Settings,
    wanted: Filter,
    by: Annotated[
        str | None, Option(metavar="FIELD", variable="", help=f"Group reviews by {FIELDS}")
    ] = None,
    output: Output = None,
) -> None:
    """Export each aspect's review counts, score and interval, for each product or group."""
    from ...processors.queries.aspects import AspectRow, all_aspects
    from ...processors.queries.groups import GroupRow, aspects_by

    if by is None:
        _export(settings, wanted, output, lambda selection: (all_aspects(selection), AspectRow))
    else:
        _export(settings, wanted, output, lambda selection: (aspects_by(selection, by), GroupRow))


def weekly(
    settings: Settings,
    wanted: Filter,
    by: Annotated[
        Literal["product", "category"],
        Option(help="Give rows for each product, or for each category."),
    ] = "product",
    output: Output = None,
) -> None:
    """Export each aspect's review counts, scores and 180-day share of praise for each week."""
    from ...processors.queries.trends import WeeklyRow, all_weekly

    rows = partial(all_weekly, by_product=by == "product")
    _export(settings, wanted, output, lambda selection: (rows(selection), WeeklyRow))


def alerts(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Export every alert with its evidence, oldest first."""
    from ...processors.queries.alerts import AlertRow, all_alerts

    _export(settings, wanted, output, lambda selection: (all_alerts(selection), AlertRow))


def opinions(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Export a row for each review, with a praise and a complaint column for each aspect."""
    from ...processors.queries.mentions import opinion_matrix

    _export(settings, wanted, output, opinion_matrix)


def profiles(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Export each user's profile: the aspects they care about, regions and refined ratings."""
    from ...processors.queries.profiles import Profile, all_profiles

    _export(settings, wanted, output, lambda selection: (all_profiles(selection), Profile))


def _export(
    settings: Settings,
    wanted: Filter,
    output: Path | None,
    rows_and_type: Callable[["Selection"], tuple[Iterable[Struct], type[Struct]]],
) -> None:
    from ..files.writing import write_rows
    from ..runtime.state import selected

    with selected(settings, wanted) as selection:
        write_rows(*rows_and_type(selection), output)


COMMANDS = (reviews, mentions, aspects, weekly, alerts, opinions, profiles)
