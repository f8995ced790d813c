"""Read one JSON object a line, from a file or from a live pipe."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain
from typing import IO, cast

from ....processors.decoding import BadRecord, parse_object
from ....processors.decoding.limits import MAX_RECORD_BYTES, TOO_LONG
from .json_wrappers import is_wrapper
from .table import KEPT_OF_A_LONG_ROW, Recogniser, Row, Table

_CHUNK = 256 * 1024
_BATCH = 500
_OPENS_A_LIST = re.compile(rb"^\[\s*\{|[\[{]\s*$")


class JsonLines(Table):
    """A table with one JSON object on each line."""

    has_columns = False

    def rows(self) -> Iterator[Row]:
        with self.source.open() as file:
            yield from chain.from_iterable(row_batches(file))


def row_batches(stream: IO[bytes]) -> Iterator[list[Row]]:
    """Yield the lines that have come in so far as batches of rows, without waiting for more."""
    position = 0
    for lines in _whole_lines(cast(BufferedIOBase, stream)):
        for start in range(0, len(lines), _BATCH):
            numbered = enumerate(lines[start : start + _BATCH], position + start + 1)
            stripped = ((at, line.removeprefix(BOM_UTF8)) for at, line in numbered)
            if rows := [_row(at, line) for at, line in stripped if line.strip(b" \t\r\x1a")]:
                yield rows
        position += len(lines)


def _whole_lines(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    unfinished = b""
    while chunk := stream.read1(_CHUNK):
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = unfinished + lines[0]
            unfinished = rest
            yield lines
        elif len(unfinished) <= MAX_RECORD_BYTES:
            unfinished += rest
    yield [unfinished]


def _row(position: int, line: bytes) -> Row:
    if len(line) > MAX_RECORD_BYTES:
        return Row(position, {}, line[:KEPT_OF_A_LONG_ROW], TOO_LONG)
    try:
        return Row(position, parse_object(line), line)
    except BadRecord as error:
        return Row(position, {}, line, str(error))


def is_json_lines(head: bytes, is_known: Recogniser) -> bool:
    """Tell whether one of the first lines is a whole record, and not part of a larger document."""
    lines = head.removeprefix(BOM_UTF8).strip().split(b"\n", 20)[:20]
    if _OPENS_A_LIST.search(lines[0]):
        return False
    for line in lines:
        if line.startswith(b"{") and not (row := _row(0, line)).problem:
            return not is_wrapper(row.fields, is_known)
    return False
