"""Read JSON that is not one record a line: an array, indented objects, or an API's answer."""

import io
import json
import re
from collections.abc import Iterator

from ....models.errors import UserError
from ....processors.decoding.limits import TOO_DEEP
from ..questions import OTHER_ENCODING, AmbiguousFileError
from ..source import Source
from .json_wrappers import records_in
from .table import Recogniser, Row, Table

MAX_VALUE_LENGTH = 256 * 1024 * 1024
"""An array's items are read one at a time, but an object that wraps them is read whole."""
_CHUNK = 256 * 1024
_BETWEEN_VALUES = re.compile(r"[\s,\x1a\ufeff]*")
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonDocument(Table):
    """A table of a JSON document's records, numbered by record since many may share a line."""

    has_columns = False

    def __init__(self, source: Source, is_known: Recogniser) -> None:
        super().__init__(source)
        self._is_known = is_known

    def rows(self) -> Iterator[Row]:
        records = (each for value in self._values() for each in records_in(value, self._is_known))
        for position, record in enumerate(records, 1):
            if isinstance(record, dict):
                yield Row(position, record)
            else:
                yield Row(position, {}, json.dumps(record).encode(), "the record is not an object")

    def original(self, row: Row) -> bytes:
        return row.raw or json.dumps(row.fields, ensure_ascii=False).encode(errors="replace")

    def _values(self) -> Iterator[object]:
        with self.source.open() as file, io.TextIOWrapper(file, "utf-8") as text:
            try:
                yield from _Scanner(text).values()
            except RecursionError:
                raise UserError(f"{self.source.name}: {TOO_DEEP}.") from None
            except UnicodeError:
                raise AmbiguousFileError(
                    f"{self.source.name} is not UTF-8.", OTHER_ENCODING
                ) from None
            except ValueError as error:
                raise UserError(f"{self.source.name} is not valid JSON: {error}.") from None


def is_json_document(head: bytes) -> bool:
    """Tell whether a file starts with a valid JSON object, or a list of them."""
    text = head.decode("utf-8-sig", "replace").lstrip().removeprefix("[").lstrip()
    try:
        return isinstance(_decode(text)[0], dict)
    except (ValueError, RecursionError):
        return False


class _Scanner:
    """A decoder that yields a document's top-level values, or its array's items, as it reads."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text = text
        self._buffer = ""
        self._at = 0
        self._lines_dropped = 0

    def values(self) -> Iterator[object]:
        in_array = False
        while character := self._peek():
            if character == ("]" if in_array else "["):
                in_array = not in_array
                self._at += 1
            else:
                yield self._value()
        if in_array:
            raise ValueError("it is cut short, and its list never ends")

    def _peek(self) -> str:
        while True:
            gap = _BETWEEN_VALUES.match(self._buffer, self._at)
            assert gap
            self._at = gap.end()
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def _value(self) -> object:
        while True:
            try:
                value, self._at = _decode(self._buffer, self._at)
                return value
            except json.JSONDecodeError as error:
                line = self._lines_dropped + error.lineno
                unfinished = error.pos > len(self._buffer) - 16 or "Unterminated" in error.msg
                if not (unfinished and self._read_more()):
                    raise ValueError(f"{error.msg.removesuffix(' at')} on line {line}") from None

    def _read_more(self) -> bool:
        """Double the buffer, so that retrying a long value takes linear time.

        Return False at the end.
        """
        held = len(self._buffer) - self._at
        if held >= MAX_VALUE_LENGTH:
            raise UserError(
                f"One JSON value has over {MAX_VALUE_LENGTH:,} characters. Save it as JSON Lines."
            )
        more = self._text.read(max(_CHUNK, held))
        self._lines_dropped += self._buffer.count("\n", 0, self._at)
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
