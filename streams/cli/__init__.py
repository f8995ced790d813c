"""The `aspectstream` command. Commands import what they need when run, so --help is quick."""

import gc
import sys

import click

from ...models.errors import UserError
from ...models.quoting import printable
from ..process import take_charge
from . import (
    alerts,
    cluster,
    exporting,
    feedback,
    ingesting,
    insights,
    lexicon,
    problems,
    reports,
    retraining,
    serving,
    training,
    users,
)
from .commands import Group, ListingGroup, commands

app = Group(
    "aspectstream",
    "Learn what your customers praise and complain about.",
    *commands(*ingesting.COMMANDS, *serving.COMMANDS, *problems.COMMANDS),
    *commands(*reports.COMMANDS, *insights.COMMANDS, *users.COMMANDS),
    *commands(*feedback.COMMANDS, *retraining.COMMANDS, *cluster.COMMANDS),
    ListingGroup("alerts", "List alerts, and mark them as handled.", *commands(*alerts.COMMANDS)),
    Group("lexicon", "Build, publish and curate lexicons.", *commands(*lexicon.COMMANDS)),
    Group(
        "export",
        "Write out what is stored.",
        *commands(*exporting.COMMANDS),
    ),
    Group(
        "dead",
        "List, replay and drop dead letters.",
        *commands(*cluster.DEAD_LETTER_COMMANDS),
    ),
    Group(
        "train",
        "Make a tagger for your own domain or language.",
        # Its --encoder, --language and --seed mean other things than the variables do.
        *commands(*training.COMMANDS, variables=False),
    ),
)


def main() -> None:
    take_charge()
    try:
        sys.exit(app(standalone_mode=False))
    except click.Abort as error:
        if not isinstance(error.__cause__, KeyboardInterrupt):
            raise
        sys.exit(130)
    except click.ClickException as error:
        _fail(error.format_message())
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    finally:
        gc.freeze()  # Spares the last collection, which would walk every module and cache.


def _fail(message: str) -> None:
    print("aspectstream:", printable(message), file=sys.stderr)
    sys.exit(2)
