"""A review as it arrives, and as it leaves the tagging stage."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from ..models.tagger.reading import Polarity, Span

DEFAULT_CATEGORY = "general"
Field = Literal["title", "text"]


class Revision(NamedTuple):
    """Orders the versions of one review. Times are milliseconds since 1970."""

    updated: int
    received: int
    """When its file was first imported, or when it reached the broker or the server."""
    position: int
    """Its row, or its offset."""


class Shelf(NamedTuple):
    """One category's reviews in one language. Each shelf has a lexicon of its own."""

    category: str
    language: str

    def __str__(self) -> str:
        return f"{self.category}/{self.language}"

    def label(self, version: int) -> str:
        return f"{self}@{version}"


class GivenSpan(Struct, gc=False):
    start: int
    end: int


class Review(Struct, kw_only=True, omit_defaults=True, gc=False):
    review_id: str
    product_id: str | None = None
    product_name: str | None = None
    user_id: str | None = None
    category: str
    rating: float | None = None
    title: str | None = None
    text: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    region: str | None = None
    helpful_votes: int | None = None
    language: str | None = None
    extra: dict[str, Any] | None = None
    spans: list[GivenSpan] | None = None
    deleted: bool = False
    revision: Revision | None = None
    """Set by `receive`, never by the sender."""

    def text_of(self, field: Field) -> str:
        return (self.title if field == "title" else self.text) or ""

    def receive(self, received: int, position: int) -> None:
        """Fix this version's place in the order of the review's versions.

        An undated deletion counts from its arrival, so that no replay outranks it.
        """
        if self.updated_at:
            updated = round(self.updated_at.timestamp() * 1000)
        else:
            updated = received if self.deleted else 0
        self.revision = Revision(updated, received, position)


class Mention(Struct, gc=False):
    field: Field
    start: int
    end: int
    term: str
    opinion: str | None
    implicit: bool
    aspect_id: str | None
    aspect: str | None
    sub_aspect: str | None
    polarity: Polarity
    score: float
    confidence: float
    sentence: Span


class TaggedReview(Review, kw_only=True):
    """A review with its mentions, and the versions that made them. A deletion has none."""

    language: str
    lexicon: str | None
    model: str | None
    sentiment: str | None = None
    """The shelf's online weights and emotion dictionary, once it has any."""
    corrections: int = 0
    """How many are in force."""
    polarity: Polarity | Literal["mixed"]
    # Unlike a plain default, a factory's None is written out.
    refined_rating: float | None = msgspec.field(default_factory=lambda: None)
    mentions: list[Mention]

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.category, self.language)

    def sentence_of(self, mention: Mention) -> str:
        start, end = mention.sentence
        return self.text_of(mention.field)[start:end]


class Rejected(Struct, kw_only=True):
    """A record that could not be used, kept whole so that it can be mended and sent again."""

    source: str
    """A file's name, or a topic and partition."""
    position: int
    """Its line, or its offset."""
    reason: str
    original: bytes


def deletion_marker(review: Review) -> TaggedReview:
    """It keeps the review's place among its versions, and none of its words or its author."""
    return TaggedReview(
        review_id=review.review_id,
        category=review.category,
        updated_at=review.updated_at,
        deleted=True,
        revision=review.revision,
        language=review.language or "und",
        lexicon=None,
        model=None,
        polarity="neutral",
        mentions=[],
    )


def version_in(label: str | None) -> int:
    """The number in a label.

    >>> version_in("headphones/en@3"), version_in(None)
    (3, 0)
    """
    return int(label.rpartition("@")[2]) if label else 0
