"""A review's mentions as flat rows, for spreadsheets and DataFrames."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import astuple

from ..models.tagger.reading import Polarity, Span
from .events import Field, Mention, TaggedReview


class ReviewKey(Struct, gc=False):
    """The columns that say which review a row comes from. The database's views have the same."""

    review_id: str
    product_id: str | None
    category: str
    language: str
    rating: float | None
    region: str | None
    created_at: datetime | None


class MentionRow(ReviewKey):
    """One mention. Its sentence and clause are given as text, not as offsets."""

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
    sentence: str
    clause: str | None


def mention_rows(review: TaggedReview) -> list[MentionRow]:
    """Make a row of each of a review's mentions."""
    about = review.review_id, review.product_id, review.category, review.language
    key = ReviewKey(*about, review.rating, review.region, review.created_at)
    return rows_of(key, review.title, review.text, review.mentions)


def rows_of(
    review: ReviewKey, title: str | None, text: str | None, mentions: Iterable[Mention]
) -> list[MentionRow]:
    """Make a row of each mention, with its sentence and clause cut from the title or the text."""
    about, rows = astuple(review), []
    # Mentions of one sentence share one string, which matters when a million rows are kept.
    passages: dict[tuple[Field, Span | None], str] = {}
    for each in mentions:
        field, written = each.field, (title if each.field == "title" else text) or ""
        for span in each.sentence, each.clause:
            if span and (field, span) not in passages:
                passages[field, span] = written[span[0] : span[1]]
        cut = passages[field, each.sentence], passages.get((field, each.clause))
        rows.append(MentionRow(*(about + astuple(each)[:-2] + cut)))
    return rows
