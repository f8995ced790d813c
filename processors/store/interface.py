"""What a back end offers: documents, counters and indexes, changed atomically.

It knows nothing of reviews. `processors/contribution.py` decides what is counted.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from ...models.errors import UserError

FORMAT = 1
SEPARATOR = "\x1f"
"""Joins the parts of a key. No id may hold a control character, so none holds this."""
_PAGE = 1000


class StoreError(UserError):
    """The store is out of reach, full or damaged. No change was half made; a retry may work."""


def key(*parts: str) -> str:
    return SEPARATOR.join(parts)


class Collection(StrEnum):
    """The kinds of document."""

    REVIEWS = "reviews"
    """By id: the newest tagged version, or a deletion's marker."""
    IMPORTS = "imports"
    """By the hash of a file's content: how it was read, and since when."""
    LEXICONS = "lexicons"
    """By shelf and version."""
    LIVE = "live"
    """By shelf: the number of the lexicon in use."""
    ATTEMPTS = "attempts"
    """By shelf: the retraining agent's recent attempts, and why each was or was not published."""
    SENTIMENT = "sentiment"
    """Published online weights and emotion dictionaries."""
    LEARNERS = "learners"
    """What the online learner needs in order to carry on."""
    CORRECTIONS = "corrections"
    ERASED = "erased"
    """By the hash of a user's id."""
    RECOMMENDERS = "recommenders"
    WATCHES = "watches"
    """The state of each sequential test."""
    ALERTS = "alerts"
    REJECTED = "rejected"
    """Records that could not be used."""
    WEBHOOK_QUEUE = "outbox"
    """Alerts that the webhook has yet to accept."""


Documents = dict[Collection, dict[str, bytes | None]]


@dataclass(slots=True)
class Change:
    """Writes that happen together, and only if the `expected` documents are still as read."""

    expected: Documents = field(default_factory=lambda: defaultdict(dict))
    documents: Documents = field(default_factory=lambda: defaultdict(dict))
    """None deletes."""
    counts: dict[str, dict[str, int]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(int))
    )
    """By counter and field, the amount to add. A field that reaches zero is removed."""
    entries: dict[str, dict[str, bool]] = field(default_factory=lambda: defaultdict(dict))
    """By index and entry: whether it is to be there."""

    @property
    def is_empty(self) -> bool:
        return not any(any(part.values()) for part in (self.documents, self.counts, self.entries))


class Store(Protocol):
    """Safe to share among threads, and to open from several processes."""

    def commit(self, change: Change) -> bool:
        """Make the whole change durable; or, if an expectation fails, nothing, and say False."""

    def get(self, collection: Collection, keys: Sequence[str]) -> list[bytes | None]: ...

    def documents(self, collection: Collection) -> Iterator[tuple[str, bytes]]:
        """All of a collection, in no set order."""

    def counts(self, counters: Sequence[str]) -> list[dict[str, int]]:
        """Each counter's fields."""

    def entries(
        self, index: str, *, after: str | None = None, limit: int, descending: bool = False
    ) -> list[str]:
        """A page of an index in code point order, starting beyond the entry `after`."""

    def last_entries(self, indexes: Sequence[str], limit: int) -> list[list[str]]:
        """The first page of each index, descending."""

    def close(self) -> None: ...


def pages(
    store: Store, index: str, *, descending: bool = False, limit: int = sys.maxsize
) -> Iterator[list[str]]:
    """An index's first `limit` entries, a page at a time."""
    after = None
    for done in range(0, limit, _PAGE):
        size = min(_PAGE, limit - done)
        if not (page := store.entries(index, after=after, limit=size, descending=descending)):
            return
        yield page
        after = page[-1]
