"""The `aspectstream` command. Commands import what they need when run, so --help is quick."""

import sys
from collections.abc import Callable

import typer

from ...models.errors import UserError
from ...models.quoting import printable
from ..process import take_charge
from . import (
    cluster,
    exporting,
    feedback,
    ingesting,
    insights,
    lexicon,
    people,
    retraining,
    serving,
    training,
)
from .options import with_option_groups


def _help_unless_told(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def _group(summary: str, *commands: Callable[..., None]) -> typer.Typer:
    group = typer.Typer(
        help=summary,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    group.callback(invoke_without_command=True)(_help_unless_told)
    for command in commands:
        group.command(command.__name__.strip("_").replace("_", "-"))(with_option_groups(command))
    return group


app = _group(
    "Learn what your customers praise and complain about.",
    *ingesting.COMMANDS,
    *serving.COMMANDS,
    *insights.COMMANDS,
    *people.COMMANDS,
    *feedback.COMMANDS,
    *retraining.COMMANDS,
    *cluster.COMMANDS,
)
app.add_typer(_group("Build, publish and curate lexicons.", *lexicon.COMMANDS), name="lexicon")
app.add_typer(
    _group(
        "Write out what is stored.",
        *exporting.EXPORTS,
        *insights.EXPORTS,
        *people.EXPORTS,
    ),
    name="export",
)
app.add_typer(
    _group("List, replay and drop a cluster's dead letters.", *cluster.DEAD_LETTER_COMMANDS),
    name="dead",
)
app.add_typer(training.app, name="train")


def main() -> None:
    take_charge()
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message())
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")


def _fail(message: str) -> None:
    print("aspectstream:", printable(message), file=sys.stderr)
    sys.exit(2)
