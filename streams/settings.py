"""Where state lives and which models tag. Each field is a flag and an ASPECTSTREAM_ variable."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option


@dataclass(frozen=True, slots=True)
class Settings:
    state: Annotated[Path, Option(metavar="DIR", help="The embedded state folder.")] = Path(
        ".aspectstream"
    )
    model: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="A tagger of your own, in place of ours for its language."),
    ] = None
