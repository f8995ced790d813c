"""Read format 1 as SQLite held it: JSON documents in collections, counters, and indexes.

The parts of a key are joined by `SEPARATOR`. Times are milliseconds since 1970.
"""

import re
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from ....models.sentiment.weights import Example
from ....models.tagger.reading import Span
from ....processors.decoding.values import replace_unstorable
from ....processors.events import Field, TaggedReview

T = TypeVar("T")
SEPARATOR = "\x1f"
TABLES = {
    "documents": "(collection TEXT, key TEXT, value BLOB, PRIMARY KEY (collection, key))",
    "counts": "(counter TEXT, field TEXT, value INTEGER, PRIMARY KEY (counter, field))",
    "entries": "(name TEXT, entry TEXT, PRIMARY KEY (name, entry))",
}
UNTESTED, UNTESTED_LIVE = "unjudged", "unjudged live"
"""These index the reviews that the detectors have yet to see. Only a snapshot has the second."""
TIME_DIGITS = 12
"""An entry of an index is a time in this many digits, and then a review's id."""
_ESCAPE = re.compile(rb"\\(\\|u0000)")


class Name(NamedTuple):
    """A category and a language. In format 1, each spelling of a category was a corpus."""

    category: str
    language: str


class OldRevision(NamedTuple):
    """The numbers by which format 1 ordered a review's versions."""

    updated: int
    """This is the stated `updated_at`, or else the arrival of a deletion, or else zero."""
    received: int
    position: int


class OldReview(TaggedReview, kw_only=True):
    """A tagged review as format 1 stored it."""

    revision: OldRevision


class OldCorrection(Struct):
    """A correction of a mention as format 1 stored it."""

    number: int
    name: Name = msgspec.field(name="shelf")
    field: Field
    start: int
    end: int
    sentence: Span
    wording: str
    example: Example = msgspec.field(name="lesson")


class Documents:
    """A reader of format 1's tables, which holds only one row at a time."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def get(self, collection: str, *key: str) -> bytes | None:
        """Return the document with this key in a collection, or None."""
        query = "SELECT value FROM documents WHERE collection = ? AND key = ?"
        rows = self.connection.execute(query, (collection, SEPARATOR.join(key))).fetchall()
        return rows[0][0] if rows else None

    def all(self, collection: str, order: str = "key") -> Iterator[tuple[str, bytes]]:
        """Iterate over the keys and documents of a collection."""
        query = f"SELECT key, value FROM documents WHERE collection = ? ORDER BY {order}"
        return self.connection.execute(query, (collection,))

    def decoded(self, collection: str, kind: type[T]) -> Iterator[T]:
        """Iterate over the documents of a collection, decoded as `kind`."""
        return (decode(value, kind) for _, value in self.all(collection))

    def trials(self) -> Iterator[tuple[Name, str | None, int, int]]:
        """Yield each corpus's and product's count of tested reviews, and the first lexicon used."""
        query = """
            SELECT counter, sum(value), min(CAST(field AS INTEGER)) FROM counts
            WHERE counter GLOB 'judged*' GROUP BY counter
        """
        for counter, reviews, first_version in self.connection.execute(query):
            _, category, language, *product = counter.split(SEPARATOR)
            yield Name(category, language), next(iter(product), None), reviews, first_version

    def listed(self, index: str) -> Iterator[str]:
        """Iterate over the ids of the reviews in an index."""
        entries = self.connection.execute("SELECT entry FROM entries WHERE name = ?", (index,))
        return (entry[TIME_DIGITS:] for (entry,) in entries)


def decode(value: bytes, kind: type[T]) -> T:
    """Decode a JSON document as `kind`, after replacing its NULs."""
    return msgspec.json.decode(mended(value), type=kind)


def mended(value: bytes) -> bytes:
    r"""Replace each NUL in a JSON document, since PostgreSQL cannot store it.

    >>> mended(rb'["a\u0000", "a\\u0000"]').decode()
    '["a�", "a\\\\u0000"]'
    """
    if rb"\u0000" not in value:
        return value
    return _ESCAPE.sub(
        lambda found: found[0] if found[1] == b"\\" else replace_unstorable("\0").encode(), value
    )


def version_in(label: str | None) -> int:
    """Return the version number at the end of a label, or 0 if there is no label.

    >>> version_in("headphones/en@3"), version_in(None)
    (3, 0)
    """
    return int(label.rpartition("@")[2]) if label else 0
