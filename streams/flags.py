"""Marks, for use in `Annotated`, that say how a parameter or a setting is given to a command."""

from typing import NamedTuple


class Option(NamedTuple):
    """A flag that is named after its parameter, and a variable that is named after the flag."""

    help: str = ""
    metavar: str | None = None
    min: float | None = None
    max: float | None = None
    flags: tuple[str, ...] = ()
    variable: str | None = None
    """Another name for its variable, or "" for none."""


class Argument(NamedTuple):
    help: str = ""
