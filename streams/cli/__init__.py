"""The `aspectstream` command, whose subcommands are plain functions in this package.

Each one imports what it needs when it is run, so that --help is quick.
"""

import gc
import sys

import click

from ...models.errors import UserError
from ...models.quoting import printable
from ..process import configure_process
from . import (
    alerts,
    cluster,
    dead_letters,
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
        "Export the stored reviews, mentions, scores, alerts or profiles.",
        *commands(*exporting.COMMANDS),
    ),
    Group(
        "dead",
        "List, replay or drop dead letters, the records that could not be used.",
        *commands(*dead_letters.COMMANDS),
    ),
    Group(
        "train",
        "Make a tagger for your own domain or language.",
        # Here --encoder, --language and --seed mean something else, so they read no variables.
        *commands(*training.COMMANDS, variables=False),
    ),
)


def main() -> None:
    """Run the command line, and report a user's error as one line with exit status 2."""
    configure_process()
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
        gc.freeze()  # This skips the last collection, which would walk every module and cache.


def _fail(message: str) -> None:
    print("aspectstream:", printable(message), file=sys.stderr)
    sys.exit(2)
