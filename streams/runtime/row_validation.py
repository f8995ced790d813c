"""Pass on a file's valid rows. An invalid row is counted and shown, and never stops the work."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from ...models.errors import UserError
from ...processors.events import Rejected, Review
from ..files.options import ReadOptions
from ..files.reading import Record, ReviewFile, open_reviews, read_stream
from ..files.rejects import RejectsFile

log = logging.getLogger(__name__)
_MAX_ROWS_LOGGED = 10
"""Only this many bad rows are logged when the rejects file holds the reasons for the rest."""


class RowValidator:
    """A filter that passes on valid rows and saves the others, for commands that store reviews.

    Bad rows go to a rejects file in `folder`, to be mended and imported again.
    """

    def __init__(self, folder: Path, any_erased: Callable[[set[str]], bool]) -> None:
        self.rejected = 0
        self.first_reasons: list[str] = []
        self.rejects: Path | None = None
        """This is the latest file that bad rows were saved in."""
        self.categories: Counter[str] = Counter()
        """This counts the valid reviews in each category."""
        self._folder = folder
        self._any_erased = any_erased

    def reviews(self, file: ReviewFile) -> Iterator[tuple[int, Review]]:
        """Yield each valid review of a file with its position, and save the bad rows."""
        _show_notes(file)
        usable = 0
        with RejectsFile(self._folder, file) as rejects:
            for position, row in file.records():
                if isinstance(row, Review):
                    usable += 1
                    if not row.deleted:
                        self.categories[row.category] += 1
                    yield position, row
                elif self._any_erased(file.authors_of(row)):
                    self.rejected += 1
                    log.warning(
                        "%s, line %d is unusable, and is not kept: it is an erased user's.",
                        file.name,
                        position,
                    )
                else:
                    rejects.add(row)
                    if rejects.count <= _MAX_ROWS_LOGGED:
                        _show(row)
                        self.first_reasons.append(_reason(row))
        self.rejected += rejects.count
        if rejects.count:
            self.rejects = rejects.path
            log.warning("%s %s", _rejected_summary(rejects.count, file.name), rejects.advice)
        _require_usable_rows(usable, rejects.count, file.name)


def usable_reviews(paths: Sequence[Path], options: ReadOptions) -> Iterator[Review]:
    """Yield the files' valid reviews, for commands that store nothing.

    Every bad row is logged. None is saved, since it is still there in its file.
    """
    for path in paths:
        with open_reviews(path, options) as file:
            _show_notes(file)
            for batch in _drop_rejected(([record] for record in file.records()), file.name, _show):
                yield from batch


def piped_reviews(stream: IO[bytes], options: ReadOptions) -> Iterator[list[Review]]:
    """Yield batches of valid reviews from a pipe.

    Bad lines are logged whole, as a pipe keeps none.
    """

    def show_whole(row: Rejected) -> None:
        _show(row)
        log.warning("%s", row.original.decode(errors="backslashreplace").strip())

    return _drop_rejected(read_stream(stream, options), "stdin", show_whole)


def _drop_rejected(
    batches: Iterable[list[Record]], name: str, show: Callable[[Rejected], None]
) -> Iterator[list[Review]]:
    usable = rejected = 0
    for batch in batches:
        reviews = []
        for _, row in batch:
            if isinstance(row, Review):
                reviews.append(row)
            else:
                show(row)
        usable, rejected = usable + len(reviews), rejected + len(batch) - len(reviews)
        yield reviews
    _require_usable_rows(usable, rejected, name)
    if rejected:
        log.warning("%s", _rejected_summary(rejected, name))


def _show_notes(file: ReviewFile) -> None:
    for note in file.notes:
        log.info("%s: %s", file.name, note)


def _show(row: Rejected) -> None:
    log.warning("%s", _reason(row))


def _reason(row: Rejected) -> str:
    return f"{row.source}, line {row.position}: {row.reason}."


def _rejected_summary(rejected: int, name: str) -> str:
    return f"{rejected:,} {'row' if rejected == 1 else 'rows'} of {name} could not be used."


def _require_usable_rows(usable: int, rejected: int, name: str) -> None:
    if rejected and not usable:
        raise UserError(f"No row of {name} could be used.")
