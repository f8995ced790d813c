"""List the corrections that users have made, so that they can be shown and withdrawn."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import UNSET, Struct, UnsetType
from sqlalchemy import Connection, func, select

from ...models.sentiment.overrides import Dismissal, Move
from ...models.tagger.reading import Polarity, Span
from .. import corrections, reviews
from ..corrections import Correction
from ..database import schema
from ..events import Field, TaggedReview
from ..ingest.published import assigner_of
from ..reviews import StoredReview
from .selection import Selection

_review, _correction = schema.stored_reviews.c, schema.corrections.c


class CorrectedSpan(Struct):
    """The corrections of one span. A field that was not corrected is left out."""

    field: Field
    start: int
    end: int
    term: str
    sentence: Span
    filed_under: str | UnsetType | None = UNSET
    """If several mentions have this span, the id that the lexicon gives the one that is meant."""
    polarity: Polarity | UnsetType = UNSET
    aspect: str | UnsetType | None = UNSET
    aspect_id: str | UnsetType | None = UNSET
    is_opinion: bool | UnsetType = UNSET


class CorrectedReview(Struct):
    """A review with the corrections that apply to it."""

    review: TaggedReview
    spans: list[CorrectedSpan]
    updating: bool
    """Its category has yet to learn or unlearn a correction, so its tags may still change."""


class CorrectedPage(Struct):
    """One page of corrected reviews."""

    reviews: list[CorrectedReview]
    """The most lately corrected first, within each category."""
    next: int | None
    """The `offset` of the next page, if there are more."""


def corrected_reviews(selection: Selection, *, offset: int = 0, limit: int = 20) -> CorrectedPage:
    """List one page of the selected reviews that have corrections."""
    db, last = selection.db, func.max(_correction.number)
    query = (
        select(_review.key)
        .join_from(schema.corrections, schema.stored_reviews, _correction.review_key == _review.key)
        .where(*selection.where(indexed=False))
        .group_by(_review.corpus_key, _review.key)
        .order_by(_review.corpus_key, last.desc())
    )
    keys = db.scalars(query.offset(offset).limit(limit + 1)).all()
    found = (with_corrections(db, stored) for stored in reviews.with_keys(db, keys[:limit]))
    following = offset + limit if keys[limit:] else None
    return CorrectedPage([each for each in found if each.spans], following)


def with_corrections(db: Connection, stored: StoredReview) -> CorrectedReview:
    """Return a review with those of its corrections that still apply to its words."""
    by_span = defaultdict(list)
    for each in corrections.of_review(db, stored.key):
        if each.fits(stored.review) and each.holds_in(stored.corpus.key):
            by_span[each.field, each.start, each.end, each.aim.aspect_id].append(each)
    spans = list(_spans(db, stored, list(by_span.values())))
    updating = stored.corpus.updating or corrections.awaits_learning(db, stored.corpus.key)
    return CorrectedReview(stored.review, spans, updating)


def _spans(
    db: Connection, stored: StoredReview, made: list[list[Correction]]
) -> Iterator[CorrectedSpan]:
    for own in made:
        field, start, end = own[0].field, own[0].start, own[0].end
        term = stored.review.text_of(field)[start:end]
        span = CorrectedSpan(field, start, end, term, own[0].sentence)
        if own[0].aim.aspect_id is not None:
            span.filed_under = own[0].aim.aspect_id or None
        for each in own:
            if each.example:
                span.polarity = each.example.polarity
            elif isinstance(each.ruling, Dismissal):
                span.is_opinion = not each.ruling.upheld
            elif isinstance(each.ruling, Move):
                place = assigner_of(db, stored.corpus).overrider.placement(each.ruling.target)
                span.aspect_id, span.aspect = (
                    (place.aspect_id, place.aspect) if place else (None, None)
                )
        yield span
