"""Markers for `Annotated` that say how a parameter is given on the command line."""

from typing import NamedTuple


class Option(NamedTuple):
    """A flag named after its parameter, with an environment variable named after the flag."""

    help: str = ""
    metavar: str | None = None
    min: float | None = None
    max: float | None = None
    flags: tuple[str, ...] = ()
    variable: str | None = None
    """This overrides the name of the environment variable. An empty name means none."""


class Argument(NamedTuple):
    """A positional argument of a command."""

    help: str = ""
