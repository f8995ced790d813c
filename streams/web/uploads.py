"""Import an uploaded file as `run` would, and hand back what `run` would have said."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ...models.discovery.options import BuildOptions
from ...models.errors import UserError
from ...models.quoting import printable
from ...processors.decoding.values import mend
from ..files.options import ReadOptions
from ..runtime.importing import import_files
from ..runtime.pipeline import Pipeline
from ..runtime.report import ImportReport


@dataclass(kw_only=True)
class Imported(ImportReport):
    """What became of the file's rows."""

    summary: str
    notes: list[str]
    """How the columns were understood, and what was wrong with the first rejected rows."""


def import_file(
    pipeline: Pipeline, options: BuildOptions, path: Path, reading: ReadOptions
) -> Imported:
    with _overheard() as notes:
        try:
            report = import_files(pipeline, [path], reading, options)
        except UserError as error:
            raise type(error)("\n".join([*notes, str(error)])) from None
    return Imported(**asdict(report), summary=str(report), notes=notes)


@contextmanager
def _overheard() -> Iterator[list[str]]:
    """The lines that this thread logs meanwhile."""
    lines: list[str] = []
    thread = threading.get_ident()

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                lines.append(mend(printable(record.getMessage())))

    logger, listener = logging.getLogger("aspectstream"), Listener()
    logger.addHandler(listener)
    try:
        yield lines
    finally:
        logger.removeHandler(listener)
