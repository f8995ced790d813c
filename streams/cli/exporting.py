"""`export …`: write out what is stored."""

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
        help="A .jsonl, .csv or .parquet file. Default: JSON Lines on stdout.",
    ),
]


def reviews(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Every review with its mentions, by category and time."""
    from ...processors.events import TaggedReview
    from ...processors.queries.reviews import all_reviews

    _export(settings, wanted, output, lambda selection: (all_reviews(selection), TaggedReview))


def mentions(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """A flat table with a row for each mention, beside its sentence and its review's fields."""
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
    """Each product's aspects, or each group's: counts of reviews, a score and its interval."""
    from ...processors.queries.aspects import AspectRow, all_aspects
    from ...processors.queries.groups import GroupRow, aspects_by

    if by is None:
        _export(settings, wanted, output, lambda selection: (all_aspects(selection), AspectRow))
    else:
        _export(settings, wanted, output, lambda selection: (aspects_by(selection, by), GroupRow))


def weekly(
    settings: Settings,
    wanted: Filter,
    by: Annotated[Literal["product", "category"], Option(help="What a row is about.")] = "product",
    output: Output = None,
) -> None:
    """Each aspect in each week: counts of reviews, scores, and the 180-day support rate."""
    from ...processors.queries.trends import WeeklyRow, all_weekly

    rows = partial(all_weekly, by_product=by == "product")
    _export(settings, wanted, output, lambda selection: (rows(selection), WeeklyRow))


def alerts(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Every alert with its evidence, oldest first."""
    from ...processors.queries.alerts import AlertRow, all_alerts

    _export(settings, wanted, output, lambda selection: (all_alerts(selection), AlertRow))


def opinions(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """The review-by-opinion matrix: a column for praise and for complaint of each aspect."""
    from ...processors.queries.opinions import opinion_matrix

    _export(settings, wanted, output, opinion_matrix)


def profiles(settings: Settings, wanted: Filter, output: Output = None) -> None:
    """Each user's priorities, regions and refined ratings."""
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
