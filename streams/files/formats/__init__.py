"""Detect a file's format from its first bytes, and import only that format's library."""

import re

from ....models.errors import UserError
from ..source import Source
from .json_document import JsonDocument, is_json_document
from .json_lines import JsonLines, is_json_lines
from .table import Recogniser, Table

_HEAD = 1024 * 1024
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["\'}]|\[\s*[][{])')
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!DOCTYPE|[\w:.-]+(?:\s[^<>]*)?>\s*<)")
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype )?html", re.IGNORECASE)
_NOT_TABLES = (
    *(b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"SQLite format", b"Obj\x01"),
    *(b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"),
)


def table_of(source: Source, encoding: str | None, is_known: Recogniser) -> Table:
    """Open a file as a table, in whichever format its content shows."""
    start = source.head(16)
    if start.startswith(b"PAR1"):
        from .parquet import Parquet

        return Parquet(source)
    if start.startswith(_WORKBOOKS):
        from .excel import Workbook

        return Workbook(source, is_known)
    if start.startswith(_NOT_TABLES):
        raise _no_table(source)

    source.recode(encoding or source.encoding())
    head = source.head(_HEAD)
    if _WEB_PAGE.match(head):
        raise _no_table(source)
    if _MARKUP.match(head):
        from .xml_feed import XmlFeed

        return XmlFeed(source, is_known)
    if is_json_lines(head, is_known):
        return JsonLines(source)
    if (source.ending in (".jsonl", ".ndjson") and not is_json_document(head)) or not head.strip():
        return JsonLines(source)
    if source.ending == ".json" or _JSON_START.match(head):
        return JsonDocument(source, is_known)

    from .delimited import Delimited

    return Delimited(source, is_known)


def _no_table(source: Source) -> UserError:
    return UserError(f"{source.name} is not CSV, TSV, JSON, JSON Lines, XML, Parquet or Excel.")
