"""A review's mentions as flat rows, for spreadsheets and DataFrames."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import astuple

from ..models.tagger.reading import Polarity
from .events import Field, TaggedReview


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
    circumstances = review.rating, review.region, review.created_at
    rows = []
    for each in review.mentions:
        text = review.text_of(each.field)
        sentence, clause = text[slice(*each.sentence)], each.clause and text[slice(*each.clause)]
        rows.append(MentionRow(*about, *circumstances, *astuple(each)[:-2], sentence, clause))  # type: ignore[call-arg]
    return rows
