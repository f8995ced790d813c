"""Tagged reviews as users see them: one, all, or a page of those behind a number."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from heapq import nlargest

from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.errors import NotFoundError, UserError
from ...models.tagger.reading import Polarity
from .. import reviews, times
from ..database.schema import review_tags, stored_reviews, stored_verdicts
from ..events import TaggedReview
from ..ingest.verdicts import SIGN_OF
from ..lexicons import aspects_of
from ..reviews import Condition
from .paging import cursor_at, place_at
from .selection import Selection

_review = stored_reviews.c


class ReviewPage(Struct):
    reviews: list[TaggedReview]
    """Newest first."""
    next: str | None
    """The cursor for the next page, if there are more."""
    updating: bool


def one_review(db: Connection, review_id: str) -> TaggedReview:
    if not (found := reviews.with_ids(db, [review_id])):
        raise NotFoundError(f"There is no review {review_id!r}. It may have been deleted.")
    return found[review_id].review


def all_reviews(selection: Selection) -> Iterator[TaggedReview]:
    """By category, language and time, with every copy of a syndicated review."""
    for own in selection.with_copies().by_name():
        for stored in reviews.by_time(own.db, own.where(), newest_first=False):
            yield stored.review


def newest(selection: Selection, limit: int) -> list[TaggedReview]:
    return [stored.review for stored in _newest(selection, limit)]


def review_page(
    selection: Selection,
    *,
    aspect: str | None = None,
    sub_aspect: str | None = None,
    polarity: Polarity | None = None,
    week: date | None = None,
    cursor: str | None = None,
    limit: int = 20,
) -> ReviewPage:
    """`polarity` is the verdict on the aspect (an id or a name) or, with none, on the whole.

    `week` is any day of it.
    """
    if aspect is not None:
        keys = _aspect_keys(selection, aspect, sub_aspect)
        selection = selection.narrowed(has_verdict(keys, polarity))
    elif sub_aspect is not None:
        raise UserError("Name the aspect that the sub-aspect belongs to.")
    elif polarity:
        own = select(review_tags.c.polarity).where(review_tags.c.review_key == _review.key)
        selection = selection.narrowed(own.scalar_subquery() == polarity)
    if week:
        number = times.week_of(times.to_micros(datetime.combine(week, time(), UTC)))
        start = times.FIRST_MONDAY + number * times.WEEK
        in_week = _review.sorted_at.between(start, start + times.WEEK - 1)
        selection = selection.narrowed(in_week, _review.created_at.is_not(None))
    found = _newest(selection, limit + 1, place_at(cursor))
    page = found[:limit]
    following = cursor_at(page[-1].sorted_at, page[-1].review.review_id) if found[limit:] else None
    return ReviewPage([stored.review for stored in page], following, selection.updating)


def has_verdict(aspect_keys: list[int], polarity: Polarity | None) -> Condition:
    verdict = stored_verdicts.c
    own = select(verdict.sign).where(
        verdict.review_key == _review.key, verdict.aspect_key.in_(aspect_keys)
    )
    return (own.where(verdict.sign == SIGN_OF[polarity]) if polarity else own).exists()


def _newest(
    selection: Selection, limit: int, after: reviews.Cursor | None = None
) -> list[reviews.Stored]:
    """Each corpus is asked apart, since that is how reviews are indexed by time."""
    places = (
        place
        for own in selection.each()
        for place in reviews.places_by_time(own.db, own.where(), limit, after=after)
    )
    return reviews.with_keys(selection.db, [key for *_, key in nlargest(limit, places)])


def _aspect_keys(selection: Selection, aspect: str, sub_aspect: str | None) -> list[int]:
    by_key = {corpus.key: corpus for corpus in selection.corpora}
    keys = (
        aspects_of(selection.db, by_key[each.corpus_key]).keys.get((each.aspect_id, sub_aspect))
        for each in selection.find_aspects(aspect)
    )
    return list(filter(None, keys))
