"""A state folder for the demo that no shop's reviews are in."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ...models.errors import UserError
from ...processors.decoding import decode_review
from ...processors.queries.reviews import all_reviews
from ...processors.queries.selection import Selection
from ..runtime.state import connect
from ..settings import Settings
from .sample import lines

OWN_FOLDER = Settings().state / "demo"


@contextmanager
def demo_settings(named: Path | None) -> Iterator[Settings]:
    """Never a cluster's, and with no webhook."""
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
