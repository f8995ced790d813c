"""List tagged reviews for users: one, all, or a page of those behind a count."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from heapq import nlargest

from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.errors import NotFoundError, UserError
from ...models.tagger.reading import Polarity
from .. import reviews, times
from ..database.bulk import among
from ..database.schema import review_tags, stored_reviews, stored_verdicts
from ..events import TaggedReview
from ..ingest.verdicts import SIGN_OF
from ..lexicons import aspects_of
from ..reviews import Condition
from . import totals
from .selection import Selection

_review = stored_reviews.c


class ReviewPage(Struct):
    """One page of tagged reviews."""

    reviews: list[TaggedReview]
    """Newest first."""
    next: str | None
    """The cursor for the next page, if there are more."""
    total: int | None
    """How many there are on all the pages. Only the first page counts them."""
    updating: bool


def one_review(db: Connection, review_id: str) -> TaggedReview:
    """Load one tagged review by its id, or raise `NotFoundError`."""
    return stored_review(db, review_id).review


def stored_review(db: Connection, review_id: str) -> reviews.StoredReview:
    """Load one review with its key and its corpus, or raise `NotFoundError`."""
    if not (found := reviews.with_ids(db, [review_id])):
        raise NotFoundError(f"There is no review {review_id!r}. It may have been deleted.")
    return found[review_id]


def all_reviews(selection: Selection) -> Iterator[TaggedReview]:
    """Yield the reviews by category, language and time, with every copy of a syndicated one."""
    for part in selection.with_copies().by_name():
        for stored in reviews.by_time(part.db, part.where(), newest_first=False):
            yield stored.review


def newest(selection: Selection, limit: int) -> list[TaggedReview]:
    """List up to `limit` of the selected reviews, newest first."""
    return [stored.review for stored in _newest(selection, limit)]


def with_ids(selection: Selection, review_ids: list[str]) -> list[TaggedReview]:
    """Load those of these reviews that are selected, in the order asked for."""
    listed = among(selection.db, _review.review_id, review_ids)
    query = select(_review.review_id).where(listed, *selection.with_copies().where(indexed=False))
    kept = set(selection.db.scalars(query))
    found = reviews.with_ids(selection.db, (each for each in review_ids if each in kept))
    return [stored.review for stored in found.values()]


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
    """List one page of the selected reviews, newest first.

    `aspect` is an id or a name, and keeps the reviews that have a verdict on it. `polarity` is that
    verdict or, with no aspect, the review's overall polarity. `week` is any day of a week.
    """
    keys = None
    if aspect is not None:
        keys = _aspect_keys(selection, aspect, sub_aspect)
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
    total = None if cursor else sum(_count(own, keys, polarity) for own in selection.per_corpus())
    if keys is not None:
        selection = selection.narrowed(has_verdict(keys, polarity))
    found = _newest(selection, limit + 1, place_at(cursor))
    page = found[:limit]
    following = cursor_at(page[-1].sorted_at, page[-1].review.review_id) if found[limit:] else None
    return ReviewPage([stored.review for stored in page], following, total, selection.updating)


def cursor_at(time: int, name: str) -> str:
    """Encode the time and the id of a page's last item as a cursor that is safe in a URL."""
    return urlsafe_b64encode(f"{time} {name}".encode()).decode().rstrip("=")


def place_at(cursor: str | None) -> reviews.Cursor | None:
    """Decode a cursor into a time and an id, or raise `UserError` if it is not one of ours."""
    if not cursor:
        return None
    try:
        time, name = urlsafe_b64decode(f"{cursor}==").decode().split(" ", 1)
        if 0 <= int(time) < 2**63 and "\0" not in name:
            return int(time), name
    except ValueError:
        pass
    raise UserError("That is not a cursor. Pass the `next` of the page before, unchanged.")


def _count(selection: Selection, aspect_keys: list[int] | None, polarity: Polarity | None) -> int:
    """Count one corpus's selected reviews, or those that give this verdict on the aspect."""
    if aspect_keys is None:
        return totals.ratings(selection).reviews
    own = aspects_of(selection.db, selection.corpus).by_key.keys() & aspect_keys
    tallies = [each.tally for each in totals.verdicts(selection, own).values()] if own else []
    return sum(getattr(tally, polarity) if polarity else sum(tally) for tally in tallies)


def has_verdict(aspect_keys: list[int], polarity: Polarity | None) -> Condition:
    """Build the condition that a review has a verdict on one of these aspects, of this polarity."""
    verdict = stored_verdicts.c
    own = select(verdict.sign).where(
        verdict.review_key == _review.key, verdict.aspect_key.in_(aspect_keys)
    )
    return (own.where(verdict.sign == SIGN_OF[polarity]) if polarity else own).exists()


def _newest(
    selection: Selection, limit: int, after: reviews.Cursor | None = None
) -> list[reviews.StoredReview]:
    """Load the newest reviews. Each corpus is queried apart, as that is how time is indexed."""
    places = (
        place
        for part in selection.per_corpus()
        for place in reviews.keys_by_time(part.db, part.where(), limit, after=after)
    )
    return reviews.with_keys(selection.db, [key for *_, key in nlargest(limit, places)])


def _aspect_keys(selection: Selection, aspect: str, sub_aspect: str | None) -> list[int]:
    by_key = {corpus.key: corpus for corpus in selection.corpora}
    keys = (
        aspects_of(selection.db, by_key[each.corpus_key]).keys.get((each.aspect_id, sub_aspect))
        for each in selection.find_aspects(aspect)
    )
    return list(filter(None, keys))
