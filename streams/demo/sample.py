"""Load the demo's invented reviews into a state folder of their own.

Most are imported as history, and the newest are posted while the dashboard is open.
"""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from ...models.discovery.options import BuildOptions
from ...models.errors import UnavailableError, UserError
from ...processors.decoding import decode_review
from ...processors.encoding import Encoding
from ...processors.queries.reviews import all_reviews
from ...processors.queries.selection import Selection
from ..files.options import ReadOptions
from ..runtime.importing import import_files
from ..runtime.pipeline import open_pipeline
from ..runtime.state import connect
from ..settings import Settings
from ..terminal.recap import print_recap

_HELD_BACK = 80
_DEFECTIVE = b'"tavrin-pulse-anc"'
_SECONDS_APART = 3
OWN_FOLDER = Settings().state / "demo"


def lines() -> list[bytes]:
    """Return the invented reviews as lines of JSON, oldest first."""
    return Path(__file__).with_name("reviews.jsonl").read_bytes().splitlines(keepends=True)


def history_and_newest() -> tuple[list[bytes], list[bytes]]:
    """Split the reviews into those imported at the start and those posted afterwards.

    The product with the planted defect is all history, so that its alert is there at once.
    """
    newest = [line for line in lines() if _DEFECTIVE not in line][-_HELD_BACK:]
    return [line for line in lines() if line not in newest], newest


def import_history(settings: Settings, options: BuildOptions, history: Sequence[bytes]) -> None:
    """Import these reviews as `run` does, and print the recap and the alerts."""
    with TemporaryDirectory() as folder, open_pipeline(settings, create=True) as pipeline:
        file = Path(folder, "invented-reviews.jsonl")
        file.write_bytes(b"".join(history))
        report = import_files(pipeline, [file], ReadOptions(), options)
        print_recap(Encoding(pipeline.database, options.encoder))
    report.raise_failure()


def trickle(newest: Sequence[bytes], post: Callable[[bytes], object]) -> None:
    """Post the reviews one at a time, a few seconds apart, until the server stops."""
    with suppress(UnavailableError):  # The server has been stopped.
        for line in newest:
            time.sleep(_SECONDS_APART)
            post(line)


@contextmanager
def demo_settings(named: Path | None) -> Iterator[Settings]:
    """Provide settings for a folder that holds no real reviews, with no cluster or webhook."""
    if named:
        _refuse_real_state(Settings(state=named))
        yield Settings(state=named)
        return
    OWN_FOLDER.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        held = FileLock(OWN_FOLDER.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another demo is using {OWN_FOLDER}. Stop it, or name a folder with --state."
        ) from None
    with held:
        if OWN_FOLDER.exists():
            shutil.rmtree(OWN_FOLDER)
        yield Settings(state=OWN_FOLDER)


def _refuse_real_state(settings: Settings) -> None:
    invented = [decode_review(line, "") for line in lines()]
    texts = {(review.review_id, review.text) for review in invented}
    categories = {review.category for review in invented}
    with connect(settings, create=True) as database, database.read() as db:
        everything = Selection.of(db)
        stored = ((review.review_id, review.text) for review in all_reviews(everything))
        others = {corpus.category for corpus in everything.corpora} - categories
        if others or any(each not in texts for each in stored):
            raise UserError(
                f"{settings.state} holds reviews or lexicons of your own, and the demo's are "
                "invented. Name an empty folder with --state, or none."
            )
