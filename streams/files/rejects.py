"""Keeping bad rows in a file that can be mended and read again, beside a list of their faults."""

import re
import shlex
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from ...processors.decoding.ratings import STARS
from ...processors.decoding.values import mend
from ...processors.events import Rejected
from .reading import ReviewFile
from .writing import replacing

REASONS = ".reasons.txt"
USER_COLUMN = ".user-column.txt"
"""Holds the NAME of --column user_id=NAME, without which erasure could not find a user's rows."""
_OUR_REASONS = re.compile(rf"[\w-]*-[0-9a-f]{{8}}{re.escape(REASONS)}")


class RejectsFile(ExitStack):
    """The files appear when it closes, if any row was added.

    A file that is there already stays as it is: it has the same rows, and may be half mended.
    """

    def __init__(self, folder: Path, source: ReviewFile) -> None:
        super().__init__()
        stem = re.sub(r"[^\w-]+", "-", source.name.partition(".")[0])[:40]
        self.path = folder / f"{stem}-{source.fingerprint[:8]}{source.table.rejects_ending}"
        self.count = 0
        self._source = source
        self._files: tuple[IO[bytes], IO[bytes]] | None = None

    def __enter__(self) -> "RejectsFile":
        return self

    def add(self, rejected: Rejected) -> None:
        self.count += 1
        if self.count == 1 and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            rows = self.enter_context(replacing(self.path))
            rows.write(self._source.table.rejects_header)
            self._files = rows, self.enter_context(replacing(self.path.with_suffix(REASONS)))
            if column := self._source.named_user_column:
                named = self.enter_context(replacing(self.path.with_suffix(USER_COLUMN)))
                named.write(mend(column).encode())
        if self._files:
            rows, reasons = self._files
            rows.write(rejected.original + (b"\r\n" if self.path.suffix == ".csv" else b"\n"))
            reasons.write(mend(f"line {rejected.position}: {rejected.reason}\n").encode())

    @property
    def advice(self) -> str:
        """A few rows cannot show the file's scale or order of dates, so the flags are spelt out."""
        options, layout = self._source.options, self._source.layout
        flags = [word for wish in options.column or () for word in ("--column", wish)]
        if layout.columns.get("review_id") == [] and "review_id=" not in flags:
            flags += "--column", "review_id="
        if options.category:
            flags += "--category", options.category
        if options.source:
            flags += "--source", options.source
        if options.catalogue:
            flags += "--catalogue", str(options.catalogue)
        if layout.scale != STARS:
            flags += "--rating-scale", str(layout.scale)
        if layout.lowest is not None:
            flags.append(f"--lowest-rating={layout.lowest}")
        if layout.date_order:
            flags += "--date-order", layout.date_order
        how = f" with {shlex.join(flags)}" if flags else ""
        return f"Mend the rows in {self.path}, and send that file{how}."


def expire_rejects(folder: Path, before: float) -> int:
    """Delete the files of rejects last changed before a time in epoch seconds, and count them.

    A file is known to be ours by its name and by the list of reasons beside it, which goes too.
    """
    expired = 0
    for reasons in sorted(folder.glob(f"*{REASONS}")):
        if not _OUR_REASONS.fullmatch(reasons.name):
            continue
        stem = reasons.name.removesuffix(REASONS)
        rows = [path for end in (".csv", ".jsonl") if (path := folder / (stem + end)).exists()]
        with suppress(FileNotFoundError):  # Another process may be expiring them too.
            if all(path.stat().st_mtime < before for path in rows or [reasons]):
                for path in (*rows, folder / (stem + USER_COLUMN), reasons):
                    path.unlink(missing_ok=True)
                expired += len(rows)
    return expired
