"""Read JSON Lines files of corrections and of labelled sentences."""

import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import msgspec

from ...models.errors import UserError
from ...models.tagger.gold import Gold


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not blank with its number.

    The file may be gzipped, or - for stdin.
    """
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else opener(path, "rb") as file:
            for number, line in enumerate(file, 1):
                if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                    yield number, line
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{path} cannot be unpacked: {error}. Copy it again.") from None


def read_labelled(path: Path, *, clauses_suffice: bool = False) -> list[Gold]:
    """Read labelled texts. They must mark terms or, if `clauses_suffice`, at least clauses."""
    labelled = []
    for number, line in numbered_lines(path):
        try:
            labelled.append(msgspec.json.decode(line, type=Gold))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise UserError(
                f"{path}, line {number}: {error}. Write each line as "
                '{"text": "Great zip", "terms": [{"start": 6, "end": 9, "polarity": "positive"}]}.'
            ) from None
    if clauses_suffice and any(each.clauses for each in labelled):
        return labelled
    if not any(term.polarity != "conflict" for each in labelled for term in each.terms):
        raise UserError(f"{path} has no labelled terms. Give each text a list of `terms`.")
    return labelled
