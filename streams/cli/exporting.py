"""`export …`: write out what is stored."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Struct

from ...processors.store.interface import Store
from ..flags import Option
from ..settings import Settings

Output = Annotated[
    Path | None,
    Option(
        flags=("--output", "-o"),
        help="A .jsonl, .csv or .parquet file. Default: JSON Lines on stdout.",
    ),
]
Category = Annotated[str | None, Option(help="Default: every category.")]


def reviews(settings: Settings, output: Output = None) -> None:
    """Every review with its mentions, by category and time."""
    from ...processors.events import TaggedReview
    from ...processors.queries.reviews import all_reviews

    _export(settings, output, lambda store: (all_reviews(store), TaggedReview))


def aspects(settings: Settings, output: Output = None) -> None:
    """Each product's aspects: counts of reviews, a score and its interval."""
    from ...processors.queries.aspects import AspectRow, all_aspects

    _export(settings, output, lambda store: (all_aspects(store), AspectRow))


def weekly(
    settings: Settings,
    by: Annotated[Literal["product", "category"], Option(help="What a row is about.")] = "product",
    output: Output = None,
) -> None:
    """Each aspect in each week: counts of reviews, scores, and the 180-day support rate."""
    from ...processors.queries.trends import WeeklyRow, all_weekly

    by_product = by == "product"
    _export(settings, output, lambda store: (all_weekly(store, by_product=by_product), WeeklyRow))


def alerts(settings: Settings, output: Output = None) -> None:
    """Every alert with its evidence, oldest first."""
    from ...processors.queries.alerts import AlertStatus, all_alerts

    _export(settings, output, lambda store: (all_alerts(store), AlertStatus))


def opinions(settings: Settings, category: Category = None, output: Output = None) -> None:
    """The review-by-opinion matrix: a column for praise and for complaint of each aspect."""
    from ...processors.queries.opinions import opinion_matrix

    _export(settings, output, lambda store: opinion_matrix(store, category))


def profiles(settings: Settings, output: Output = None) -> None:
    """Each user's priorities, regions and refined ratings."""
    from ...processors.queries.profiles import Profile, all_profiles

    _export(settings, output, lambda store: (all_profiles(store), Profile))


def _export(
    settings: Settings,
    output: Path | None,
    rows_and_type: Callable[[Store], tuple[Iterable[Struct], type[Struct]]],
) -> None:
    from ..files.writing import write_rows
    from ..state.backend import connect

    with connect(settings) as backend:
        write_rows(*rows_and_type(backend.store), output)


COMMANDS = (reviews, aspects, weekly, alerts, opinions, profiles)
