"""Render a report as one HTML page, which has no scripts and asks for no other file."""

from math import ceil, floor
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...models.quoting import printable
from ...processors.queries.comparison import ComparisonRow
from ...processors.queries.report import Report, Section
from . import wording

_CHANGES_SHOWN, _MOST_CHANGES_SHOWN = 6, 14
_FEWEST_FOR_A_POINT = 10
_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)
_templates.filters |= {"share": wording.share, "cap": wording.capitalised, "n": "{:,}".format}


class Line(NamedTuple):
    """A line chart's points, each with its step and a height from 0 to 1, and its axis's ends."""

    points: list[tuple[int, float]]
    low: str
    high: str


def page(report: Report) -> str:
    """Return the report's HTML."""
    helpers = {"say": wording, "changes_shown": _changes_shown, "mood": _mood}
    return _templates.get_template("page.html").render(report=report, **helpers)


def _changes_shown(section: Section) -> list[ComparisonRow]:
    """Choose all that changed, and fill a short list with the aspects most complained of."""
    changed = [row for row in section.changes if row.change != "none"]
    steady = [
        row for row in section.changes if row.change == "none" and row.aspect in section.aspects
    ]
    steady = [row for row in steady if row.a_complaints or row.b_complaints]
    steady.sort(key=lambda row: -row.b_rate)
    changed.sort(key=lambda row: row.change != "real")
    return (changed + steady[: max(_CHANGES_SHOWN - len(changed), 0)])[:_MOST_CHANGES_SHOWN]


def _mood(section: Section) -> Line | None:
    """Plot the mean rating over time or, with no ratings, the share of reviews that complain."""
    has_stars = section.figures.stars is not None
    values = {
        step: value
        for step, (_, each) in enumerate(section.history)
        if each.reviews >= _FEWEST_FOR_A_POINT
        and (value := each.stars if has_stars else each.complaining / each.reviews) is not None
    }
    if len(values) < 3:
        return None
    low, high = 0.0, 1.0
    if has_stars:
        low = min(floor(min(values.values())), 4)
        high = max(ceil(max(values.values())), low + 1)
    points = [(step, (value - low) / (high - low)) for step, value in values.items()]
    return Line(points, *(f"{end:g} ★" if has_stars else f"{end:.0%}" for end in (low, high)))
