"""The selected reviews' mentions and verdicts, as flat tables."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct
from sqlalchemy import select

from ...models.iterables import in_lists
from ...models.tagger.reading import Polarity
from .. import reviews
from ..database.bulk import select_among
from ..database.schema import packed_verdicts, stored_reviews
from ..ingest.verdicts import POLARITY_OF, unpack
from ..lexicons import aspects_of
from ..mentions import MentionRow, ReviewKey, mention_rows
from ..times import from_micros
from .reviews import all_reviews, review_page
from .selection import Selection

_REVIEWS_AT_ONCE = 5000
_review = stored_reviews.c
_VERDICTS = select(
    *(_review.key, _review.review_id, _review.product_id, _review.rating, _review.region),
    *(_review.created_at, packed_verdicts.c.verdicts),
).join_from(stored_reviews, packed_verdicts, packed_verdicts.c.review_key == _review.key)


class VerdictRow(ReviewKey):
    """What one review concludes about one aspect. The score is the mean of its mentions'."""

    aspect_id: str
    aspect: str
    polarity: Polarity
    score: float


class MentionPage(Struct):
    mentions: list[MentionRow]
    """Those of the newest reviews come first."""
    next: str | None
    """The cursor for the next page, if there are more reviews."""
    updating: bool


def all_mentions(selection: Selection) -> Iterator[MentionRow]:
    """Yield the mentions by category, language and time, with every copy of a syndicated review."""
    return chain.from_iterable(map(mention_rows, all_reviews(selection)))


def mention_page(selection: Selection, *, cursor: str | None, limit: int) -> MentionPage:
    """Return the mentions of the next `limit` reviews, newest first."""
    page = review_page(selection.with_copies(), cursor=cursor, limit=limit)
    rows = [row for review in page.reviews for row in mention_rows(review)]
    return MentionPage(rows, page.next, page.updating)


def all_verdicts(selection: Selection) -> Iterator[VerdictRow]:
    """Yield the verdicts by category, language and time, with every copy of a syndicated review."""
    for own in selection.with_copies().by_name():
        corpus, live = own.corpus, aspects_of(own.db, own.corpus).live
        names = [(each.aspect_id, each.name) for each in live.values()]
        places = reviews.places_by_time(own.db, own.where(), newest_first=False) if live else []
        for keys in in_lists((key for *_, key in places), _REVIEWS_AT_ONCE):
            by_key = {row[0]: row for row in select_among(own.db, _VERDICTS, _review.key, keys)}
            rows = [by_key[key] for key in keys if key in by_key]
            about = [
                (
                    *(review_id, product_id, corpus.category, corpus.language, rating, region),
                    None if created_at is None else from_micros(created_at),
                )
                for _, review_id, product_id, rating, region, created_at, _ in rows
            ]
            found = unpack([row[-1] for row in rows], list(live))
            parts = found.review, found.aspect, found.sign, found.score / 100
            for row, aspect, sign, score in zip(*(each.tolist() for each in parts), strict=True):
                yield VerdictRow(*about[row], *names[aspect], POLARITY_OF[sign], score)  # type: ignore[call-arg]
