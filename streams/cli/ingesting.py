"""The commands that take reviews in: `run`, which stores them, and `tag`, which prints them."""

import logging
import sys
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

from ..files.options import ReadOptions
from ..flags import Argument, Option
from ..settings import LearningOptions, Models, Schedule, Settings
from ..web.options import Serving

log = logging.getLogger(__name__)


def run(
    files: Annotated[
        list[Path], Argument(help="The review files: CSV, JSON Lines, JSON, XML, Parquet or Excel.")
    ],
    settings: Settings,
    reading: ReadOptions,
    learning: LearningOptions,
    serving: Serving,
    schedule: Schedule,
    serve: Annotated[bool, Option(help="Serve the API and the dashboard afterwards.")] = False,
) -> None:
    """Read reviews, learn their aspects, store them tagged, and print a recap.

    Running it again changes nothing, so after an interruption just run it again.
    """
    from ...processors.encoding import Encoding
    from ..runtime.importing import import_files
    from ..runtime.pipeline import open_pipeline
    from ..terminal.recap import print_recap

    options = learning.for_build()
    if serve:
        serving.check()
    with open_pipeline(settings, create=True) as pipeline:
        report = import_files(pipeline, files, reading, options)
        log.info("%s", report)
        print_recap(Encoding(pipeline.database, options.encoder))
    report.raise_failure()
    if serve:
        from ..web.server import running

        with running(serving, settings, options, schedule) as server:
            server.wait()


def tag(
    reading: ReadOptions,
    file: Annotated[
        Path | None, Argument(help="The review file. Without one, JSON Lines are read from stdin.")
    ] = None,
    lexicon: Annotated[
        Path | None, Option(metavar="FILE", help="A lexicon to apply to reviews of every category.")
    ] = None,
    model: Models = None,
) -> None:
    """Tag reviews and print them as JSON Lines, in the order read. Nothing is stored."""
    from ..runtime.pool import Pool, batched
    from ..runtime.row_validation import piped_reviews, usable_reviews
    from ..runtime.stateless import FixedTagging, read_lexicon

    given = read_lexicon(lexicon).to_json() if lexicon else None
    stdin, to_lines = sys.stdin.buffer, FixedTagging.json_lines
    with closing(Pool(partial(FixedTagging, model or (), given))) as pool:
        if file and str(file) != "-":
            tagged = pool.map_reviews(to_lines, batched(usable_reviews([file], reading)))
        elif stdin.seekable() and not stdin.isatty():
            tagged = pool.map_reviews(
                to_lines, batched(chain.from_iterable(piped_reviews(stdin, reading)))
            )
        else:
            # Reading ahead would hold back the answer to a writer who is waiting for it.
            tagged = map(pool.tool.json_lines, piped_reviews(stdin, reading))
        for lines in tagged:
            sys.stdout.buffer.write(lines)
            sys.stdout.buffer.flush()


COMMANDS = (run, tag)
