"""Make ids from reviews' content, for files that have none."""

import sqlite3
from hashlib import blake2b

import msgspec

from ...models.errors import UserError
from ...processors.events import Review

_DISTINCTIVE = 100
"""No two people write the same text of this length."""


class Occurrences:
    """An exact count of keys in bounded memory, as SQLite spills its table to disk."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, times) WITHOUT ROWID")

    def count(self, key: bytes) -> int:
        """Count a key, and return how many times it has now been seen."""
        try:
            if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", [key]).rowcount:
                return 1
            self._database.execute("UPDATE seen SET times = times + 1 WHERE key = ?", [key])
            found = self._database.execute("SELECT times FROM seen WHERE key = ?", [key])
            return int(found.fetchone()[0])
        except sqlite3.OperationalError as error:
            raise UserError(
                f"Cannot write a temporary file ({error}). Free some space, or set TMPDIR."
            ) from None

    def close(self) -> None:
        """Delete the temporary table."""
        self._database.close()


def digest(*parts: object) -> bytes:
    """Return a short hash of some values that can be written as JSON."""
    return blake2b(msgspec.json.encode(parts), digest_size=10).digest()


def content_id(review: Review, category: str | None, seen: Occurrences) -> str:
    """Make an id that is the same in every export that holds the review.

    Stored ids depend on this, so it must never change.

    Votes and the like change between exports, and so does the `category` that a user gives a
    file. That counts only where nothing else could tell one file's "Good" from another's.
    """
    marks = review.product_id, review.user_id, review.created_at
    distinctive = any(marks) or len(review.text or "") >= _DISTINCTIVE
    category = review.category if distinctive or not category else category
    key = digest(*marks, category, review.rating, review.title, review.text)
    return f"{key.hex()}-{seen.count(key)}"
