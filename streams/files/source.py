"""Open a file's bytes, unpacked and in UTF-8, as often as needed even if they came from a pipe."""

import codecs
import gzip
import hashlib
import io
import json
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from ...models.errors import UserError
from .questions import OTHER_ENCODING, AmbiguousFileError, Note, Question

_GZIP = b"\x1f\x8b"
_CODE_PAGES = ("cp1252", "gb18030", "cp949", "cp932", "big5", "cp1251")
"""Central Europe's are left out, as Western letters such as £ and ñ would pass for theirs."""
_CHUNK, _LINES_SAMPLED = 1024 * 1024, 200


class Source:
    """The bytes of one input file. Any temporary copy is deleted when `cleanup` closes."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self.name = path.name
        self.notes: list[Note] = []
        self._cleanup = cleanup
        self._reading: IO[bytes] | None = None
        if not path.is_file():
            with path.open("rb") as pipe, self._temporary().open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
            path = Path(copy.name)
        self._as_given = self._path = path

    @property
    def ending(self) -> str:
        """Return the file's extension in lower case, ignoring a final .gz."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file from its start, unpacking it if it is gzipped."""
        with self._path.open("rb") as file:
            self._reading = file
            if not file.peek(2).startswith(_GZIP):
                yield file
                return
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise self.damaged(error) from None

    def head(self, size: int) -> bytes:
        """Return the first `size` bytes."""
        with self.open() as file:
            return file.read(size)

    def progress(self) -> float:
        """Return how far the latest reading has come, from 0 to 1."""
        if not self._reading or self._reading.closed:
            return 1.0
        return self._reading.tell() / max(1, self._path.stat().st_size)

    def digest(self) -> bytes:
        """Return a hash of the bytes as they were given."""
        with self._as_given.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def encoding(self) -> str:
        """Detect the encoding: Unicode, or chardet's guess if most non-ASCII lines are not."""
        if (marked := json.detect_encoding(self.head(4))) != "utf-8":
            return marked
        with self.open() as file:
            chunks = iter(lambda: file.read(_CHUNK) + file.readline(_CHUNK), b"")
            lines = (line for chunk in chunks if not chunk.isascii() for line in chunk.splitlines())
            non_ascii = list(islice((line for line in lines if not line.isascii()), _LINES_SAMPLED))
        # A stray byte in UTF-8 costs its own row. Given to chardet, it would garble every other.
        if 2 * sum(line.decode(errors="ignore").encode() != line for line in non_ascii) <= len(
            non_ascii
        ):
            return marked

        import chardet

        found = chardet.detect(
            b"\n".join(non_ascii), include_encodings=_CODE_PAGES, prefer_superset=True
        )
        if not (name := found["encoding"]):
            raise AmbiguousFileError(
                f"{self.name} is not text in a known encoding.", OTHER_ENCODING
            )
        self.notes.append(Question(f"Not UTF-8, so read as {name}.", [OTHER_ENCODING]))
        return name

    def recode(self, encoding: str) -> None:
        """Convert the file from this encoding, so that `open` gives UTF-8 from now on."""
        try:
            if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii"):
                return
            path = self._temporary()
            with (
                self.open() as file,
                io.TextIOWrapper(file, encoding, "surrogateescape", newline="") as text,
                path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as copy,
            ):
                shutil.copyfileobj(text, copy)
        except (LookupError, UnicodeError) as error:
            raise AmbiguousFileError(
                f"{self.name} cannot be read as {encoding} ({error}).", OTHER_ENCODING
            ) from None
        self._path = path

    def damaged(self, error: Exception) -> UserError:
        """Make the error that tells the user that the file is damaged."""
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return UserError(f"{self.name} is damaged or cut short ({cause}). Export it again.")

    def _temporary(self) -> Path:
        return Path(self._cleanup.enter_context(TemporaryDirectory())) / "copy"
