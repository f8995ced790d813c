"""A review as it is sent, and as it is once it has been tagged."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..models.tagger.reading import Polarity, Span

DEFAULT_CATEGORY = "general"
Field = Literal["title", "text"]


class GivenSpan(Struct, gc=False):
    """A range of a review's text that the sender wants scored, in place of the tagger's terms."""

    start: int
    end: int


class Review(Struct, kw_only=True, omit_defaults=True, gc=False):
    """A review, or the deletion of one, after decoding and before tagging."""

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

    @property
    def words(self) -> str:
        """The title and the text together."""
        return f"{self.title}\n{self.text or ''}" if self.title else self.text or ""

    def text_of(self, field: Field) -> str:
        """Return the title or the text, or an empty string if the review has none."""
        return (self.title if field == "title" else self.text) or ""


class Mention(Struct, gc=False):
    """One term or clause of a review that speaks of something, with its aspect and polarity."""

    field: Field
    start: int
    end: int
    term: str
    opinion: str | None
    implicit: bool
    """Whether it praises or complains without naming a term."""
    aspect_id: str | None
    aspect: str | None
    sub_aspect: str | None
    polarity: Polarity
    score: float
    confidence: float
    sentence: Span
    clause: Span | None = None
    """The part of the sentence that makes this point. None if the mention's span was given."""


class TaggedReview(Review, kw_only=True):
    """A review with its mentions, and the versions that made them. A deletion has none."""

    language: str
    lexicon: str | None
    model: str | None
    sentiment: str | None = None
    """The label of the weights that its category has learnt from corrections, if there are any."""
    corrections: int = 0
    """How many corrections of this review are in force."""
    polarity: Polarity | Literal["mixed"]
    # Unlike a plain default, a factory's None is written out.
    refined_rating: float | None = msgspec.field(default_factory=lambda: None)
    mentions: list[Mention]

    def sentence_of(self, mention: Mention) -> str:
        """Return the text of the sentence that a mention is in."""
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


def deletion_event(review_id: str, category: str, language: str) -> TaggedReview:
    """Make the event that announces a deletion.

    It has neither the review's words nor its author.
    """
    return TaggedReview(
        review_id=review_id,
        category=category,
        deleted=True,
        language=language,
        lexicon=None,
        model=None,
        polarity="neutral",
        mentions=[],
    )
