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
_SHOWN = 10
"""When the rest of the reasons are kept in a file."""


class RowValidator:
    """For commands that store: bad rows go to a file in `folder`, to be mended and sent again."""

    def __init__(self, folder: Path, any_erased: Callable[[set[str]], bool]) -> None:
        self.rejected = 0
        self.first_reasons: list[str] = []
        self.rejects: Path | None = None
        """The latest file that bad rows were put in."""
        self.categories: Counter[str] = Counter()
        """How many of the good rows are reviews in each."""
        self._folder = folder
        self._any_erased = any_erased

    def reviews(self, file: ReviewFile) -> Iterator[tuple[int, Review]]:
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
                    if rejects.count <= _SHOWN:
                        _show(row)
                        self.first_reasons.append(_reason(row))
        self.rejected += rejects.count
        if rejects.count:
            self.rejects = rejects.path
            log.warning("%s %s", _counted(rejects.count, file.name), rejects.advice)
        _require_some(usable, rejects.count, file.name)


def usable_reviews(paths: Sequence[Path], options: ReadOptions) -> Iterator[Review]:
    """For stateless commands: every bad row is shown, and is still there in its file."""
    for path in paths:
        with open_reviews(path, options) as file:
            _show_notes(file)
            for batch in _sift(([record] for record in file.records()), file.name, _show):
                yield from batch


def piped_reviews(stream: IO[bytes], options: ReadOptions) -> Iterator[list[Review]]:
    """A pipe keeps nothing, so each bad line is shown whole."""

    def show_whole(row: Rejected) -> None:
        _show(row)
        log.warning("%s", row.original.decode(errors="backslashreplace").strip())

    return _sift(read_stream(stream, options), "stdin", show_whole)


def _sift(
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
    _require_some(usable, rejected, name)
    if rejected:
        log.warning("%s", _counted(rejected, name))


def _show_notes(file: ReviewFile) -> None:
    for note in file.notes:
        log.info("%s: %s", file.name, note)


def _show(row: Rejected) -> None:
    log.warning("%s", _reason(row))


def _reason(row: Rejected) -> str:
    return f"{row.source}, line {row.position}: {row.reason}."


def _counted(rejected: int, name: str) -> str:
    return f"{rejected:,} {'row' if rejected == 1 else 'rows'} of {name} could not be used."


def _require_some(usable: int, rejected: int, name: str) -> None:
    if rejected and not usable:
        raise UserError(f"No row of {name} could be used.")
