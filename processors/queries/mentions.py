"""List the selected reviews' mentions, verdicts and opinions as flat tables."""

from collections.abc import Iterator
from itertools import chain
from sys import intern
from typing import Any

from msgspec import Struct, defstruct
from msgspec.structs import astuple
from sqlalchemy import select

from ...models.iterables import in_lists
from ...models.quoting import printable
from ...models.tagger.reading import Polarity
from .. import reviews
from ..database.bulk import Query, select_among
from ..database.schema import (
    packed_verdicts,
    review_contents,
    review_tags,
    stored_reviews,
    whole_reviews,
)
from ..ingest.verdicts import POLARITY_OF, polarities_on, unpack
from ..lexicons import aspects_of
from ..mentions import MentionRow, ReviewKey, mention_rows, rows_of
from ..times import from_micros
from .reviews import all_reviews, review_page
from .selection import Selection

_REVIEWS_AT_ONCE = 5000
_review, _content = stored_reviews.c, review_contents.c
_KEYS = select(
    *(_review.key, _review.review_id, _review.product_id, _review.rating, _review.region),
    _review.created_at,
)
_VERDICTS = _KEYS.add_columns(packed_verdicts.c.verdicts).join_from(
    stored_reviews, packed_verdicts, packed_verdicts.c.review_key == _review.key
)
_MENTIONS = _KEYS.add_columns(_content.title, _content.text, review_tags.c.mentions).select_from(
    whole_reviews
)
_LEADING: list[tuple[str, Any]] = [
    ("review_id", str),
    ("product_id", str | None),
    ("category", str),
]


class VerdictRow(ReviewKey):
    """What one review concludes about one aspect. The score is the mean of its mentions'."""

    aspect_id: str
    aspect: str
    polarity: Polarity
    score: float


class MentionPage(Struct):
    """The mentions in one page of reviews."""

    mentions: list[MentionRow]
    """Those of the newest reviews come first."""
    next: str | None
    """The cursor for the next page, if there are more reviews."""
    updating: bool


def all_mentions(selection: Selection) -> Iterator[MentionRow]:
    """Yield the mentions by category, language and time, with every copy of a syndicated review."""
    for part in selection.by_name():
        names = aspects_of(part.db, part.corpus).names
        for review, (title, text, stored) in chain.from_iterable(_pages(part, _MENTIONS)):
            mentions = reviews.decode_mentions(stored)
            for each in mentions:
                if each.aspect_id:
                    each.aspect_id, each.aspect = intern(each.aspect_id), names[each.aspect_id]
            yield from rows_of(review, title, text, mentions)


def mention_page(selection: Selection, *, cursor: str | None, limit: int) -> MentionPage:
    """Return the mentions of the next `limit` reviews, newest first."""
    page = review_page(selection.with_copies(), cursor=cursor, limit=limit)
    rows = [row for review in page.reviews for row in mention_rows(review)]
    return MentionPage(rows, page.next, page.updating)


def all_verdicts(selection: Selection) -> Iterator[VerdictRow]:
    """Yield the verdicts by category, language and time, with every copy of a syndicated review."""
    for part in selection.by_name():
        live = aspects_of(part.db, part.corpus).live
        names = [(each.aspect_id, each.name) for each in live.values()]
        for page in _pages(part, _VERDICTS) if live else ():
            about = [astuple(review) for review, _ in page]
            found = unpack([packed for _, (packed,) in page], list(live))
            parts = found.review, found.aspect, found.sign, found.score / 100
            for row, aspect, sign, score in zip(*(each.tolist() for each in parts), strict=True):
                yield VerdictRow(*about[row], *names[aspect], POLARITY_OF[sign], score)  # type: ignore[call-arg]


def opinion_matrix(selection: Selection) -> tuple[Iterator[Struct], type[Struct]]:
    """Return a row for each review, with 1 under each opinion that it holds, and the row type."""
    live = (aspects_of(own.db, own.corpus).live for own in selection.by_name())
    aspects = dict.fromkeys(each.name for own in live for each in own.values())
    opinions = [(aspect, side) for aspect in aspects for side in ("positive", "negative")]
    columns = {f"opinion_{at}": _heading(*opinion) for at, opinion in enumerate(opinions)}
    row_type = defstruct("OpinionRow", _LEADING + [(name, int) for name in columns], rename=columns)

    def rows() -> Iterator[Struct]:
        for review in all_reviews(selection):
            held = polarities_on((each.aspect, each) for each in review.mentions if each.aspect)
            marks = (int(held.get(aspect) == side) for aspect, side in opinions)
            yield row_type(review.review_id, review.product_id, review.category, *marks)

    return rows(), row_type


def _heading(aspect: str, side: str) -> str:
    """Name an opinion's column. The side is first, so no spreadsheet takes it for a formula."""
    # msgspec allows none of these in a field's name.
    return f"{side}: {printable(aspect)}".replace('"', "″").replace("\\", "⧵")


def _pages(selection: Selection, query: Query) -> Iterator[list[tuple[ReviewKey, list[Any]]]]:
    """Read one corpus's reviews oldest first, with the columns that `query` adds to `_KEYS`."""
    db, names = selection.db, (selection.corpus.category, selection.corpus.language)
    places = reviews.keys_by_time(db, selection.with_copies().where(), newest_first=False)
    for keys in in_lists([key for *_, key in places], _REVIEWS_AT_ONCE):
        found = {}
        for row in select_among(db, query, _review.key, keys):
            key, review_id, product_id, rating, region, created_at, *added = row
            written = None if created_at is None else from_micros(created_at)
            found[key] = ReviewKey(review_id, product_id, *names, rating, region, written), added
        yield [found[key] for key in keys if key in found]
