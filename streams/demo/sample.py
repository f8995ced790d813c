"""The invented reviews: most are history, and the newest arrive while the dashboard is open."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ...models.discovery.options import BuildOptions
from ...models.errors import UnavailableError
from ...processors.encoding import Encoding
from ..files.options import ReadOptions
from ..runtime.importing import import_files
from ..runtime.pipeline import open_pipeline
from ..settings import Settings
from ..terminal.recap import print_recap

_HELD_BACK = 80
_DEFECTIVE = b'"tavrin-pulse-anc"'
_SECONDS_APART = 3


def lines() -> list[bytes]:
    """Oldest first."""
    return Path(__file__).with_name("reviews.jsonl").read_bytes().splitlines(keepends=True)


def history_and_newest() -> tuple[list[bytes], list[bytes]]:
    """The product with the planted defect is all history, so that its alert is there at once."""
    newest = [line for line in lines() if _DEFECTIVE not in line][-_HELD_BACK:]
    return [line for line in lines() if line not in newest], newest


def import_history(settings: Settings, options: BuildOptions, history: Sequence[bytes]) -> None:
    """Do as `run` does, and print the alerts too."""
    with TemporaryDirectory() as folder, open_pipeline(settings, create=True) as pipeline:
        file = Path(folder, "invented-reviews.jsonl")
        file.write_bytes(b"".join(history))
        report = import_files(pipeline, [file], ReadOptions(), options)
        print_recap(Encoding(pipeline.database, options.encoder))
    report.raise_failure()


def trickle(newest: Sequence[bytes], post: Callable[[bytes], object]) -> None:
    with suppress(UnavailableError):  # The server has been stopped.
        for line in newest:
            time.sleep(_SECONDS_APART)
            post(line)
