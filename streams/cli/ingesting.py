"""`run` and `tag`: the commands that take reviews in."""

import logging
import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

from ..files.options import ReadOptions
from ..flags import Argument, Option
from ..learning_options import LearningOptions, Schedule
from ..settings import Models, Settings
from ..web.options import Serving

log = logging.getLogger(__name__)


def run(
    files: Annotated[list[Path], Argument(help="CSV, JSON Lines, JSON, Parquet or Excel.")],
    settings: Settings,
    reading: ReadOptions,
    learning: LearningOptions,
    serving: Serving,
    schedule: Schedule,
    serve: Annotated[bool, Option(help="Then serve the API and dashboard.")] = False,
) -> None:
    """Read reviews, learn their aspects, store them tagged, and print a summary.

    Running it again changes nothing, so after an interruption just run it again.
    """
    from ..jobs.importing import Import
    from ..jobs.pipeline import Pipeline
    from ..state.backend import connect
    from ..terminal.summary import print_summary

    options = learning.for_build()
    if serve:
        serving.check()
    with connect(settings, create=True) as backend:
        report = Import(Pipeline(backend, settings), options).run(files, reading)
        log.info("%s", report)
        print_summary(backend.store)
    report.raise_failure()
    if serve:
        from ..web.server import running

        with running(serving, settings, options, schedule) as server:
            server.wait()


def tag(
    reading: ReadOptions,
    file: Annotated[Path | None, Argument(help="Default: JSON Lines on stdin.")] = None,
    lexicon: Annotated[
        Path | None, Option(metavar="FILE", help="Applied whatever a review's category.")
    ] = None,
    model: Models = None,
) -> None:
    """Print one tagged review a line, in the order read. Nothing is stored."""

    from ...models.tagger.taggers import Taggers
    from ...processors.reviews import encode_lines
    from ..jobs.batches import batched
    from ..jobs.parallel import tag_to_lines
    from ..jobs.screening import piped_reviews, usable_reviews
    from ..jobs.stateless import fixed_tagging, read_lexicon

    tagging = fixed_tagging(Taggers(model or ()), read_lexicon(lexicon) if lexicon else None)
    stdin = sys.stdin.buffer
    if file and str(file) != "-":
        tagged = tag_to_lines(tagging, batched(usable_reviews([file], reading)))
    elif stdin.seekable() and not stdin.isatty():
        tagged = tag_to_lines(tagging, batched(chain.from_iterable(piped_reviews(stdin, reading))))
    else:
        # Reading ahead would hold back the answer to a writer who is waiting for it.
        tagged = map(encode_lines, map(tagging.process, piped_reviews(stdin, reading)))
    for lines in tagged:
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()


COMMANDS = (run, tag)
