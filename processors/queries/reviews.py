"""Tagged reviews as users see them: one, all, or a page of those behind a number."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import chain, islice, takewhile
from typing import NamedTuple

from msgspec import Struct

from ...models.errors import UserError
from ...models.tagger.reading import POLARITIES, Polarity
from ..entries import SIGNS, id_in, sub_aspect_id, week_bounds
from ..events import TaggedReview
from ..reviews import listed, load
from ..store.interface import SEPARATOR, Store, key
from .paging import cursor_at, entry_at
from .scope import Scope, aspect_names, find_aspect
from .shelves import NotFoundError, shelves

_MOST_DIGESTS = 16_000
_MOST_LOADED = 500
_DIGESTS_A_READ = 2000


class ReviewPage(Struct):
    reviews: list[TaggedReview]
    """Newest first."""
    next: str | None
    """The cursor for the next page. A search for something rare may return a short page and one."""


class _Search(NamedTuple):
    """Where to look, and what is left to check in the entries and in the reviews."""

    indexes: list[str]
    marks: list[str] | None = None
    """An entry must hold one of these."""
    keeps: Callable[[TaggedReview], bool] = lambda _: True


def public(review: TaggedReview) -> TaggedReview:
    """Drop the revision, which tells of the review's arrival and not of the review."""
    review.revision = None
    return review


def one_review(store: Store, review_id: str) -> TaggedReview:
    if not (found := load(store, [review_id])):
        raise NotFoundError(f"There is no review {review_id!r}. It may have been deleted.")
    return public(found[0])


def stored_reviews(store: Store) -> Iterator[TaggedReview]:
    """By category, language and time."""
    for shelf in sorted(shelves(store)):
        for batch in listed(store, key("shelf", *shelf)):
            yield from batch


def all_reviews(store: Store) -> Iterator[TaggedReview]:
    return map(public, stored_reviews(store))


def review_page(
    store: Store,
    scope: Scope,
    *,
    aspect: str | None = None,
    sub_aspect: str | None = None,
    polarity: Polarity | None = None,
    week: date | None = None,
    cursor: str | None = None,
    limit: int = 20,
) -> ReviewPage:
    """`polarity` is the verdict on the aspect (an id or a name) or, with none, on the whole.

    `week` is any day of it. A product's reviews in all languages are listed unless an aspect,
    which belongs to one language, is named.
    """
    search = _search(store, scope, aspect, sub_aspect, polarity)
    start, end = week_bounds(week) if week else ("", None)
    before = min(filter(None, (entry_at(cursor), end)), default=None)
    found: list[TaggedReview] = []
    for _ in range(max(_MOST_LOADED // limit, 1)):
        entries, before = _matching(store, search, start, before, limit - len(found))
        loaded = load(store, [id_in(entry.partition(SEPARATOR)[0]) for entry in entries])
        found += [each for each in loaded if search.keeps(each) and (each.created_at or not week)]
        if before is None or len(found) == limit or search.marks:
            break
    return ReviewPage(list(map(public, found)), before and cursor_at(before))


def _search(
    store: Store,
    scope: Scope,
    aspect: str | None,
    sub_aspect: str | None,
    polarity: Polarity | None,
) -> _Search:
    shelf, product = scope
    if sub_aspect is not None and (aspect is None or product is not None):
        raise UserError("Sub-aspects are counted by category. Name the category and the aspect.")
    if aspect is None:
        index = key("shelf", *shelf) if product is None else key("product", product)
        return _Search([index], keeps=lambda review: polarity in (None, review.polarity))
    aspect = find_aspect(aspect_names(store, shelf), aspect)
    polarities = [polarity] if polarity else POLARITIES
    if product is not None:
        return _Search([key("aspect", *scope.parts, aspect, each) for each in polarities])
    subject = aspect if sub_aspect is None else sub_aspect_id(aspect, sub_aspect)
    marks = [key("", SIGNS[each] + subject, "") for each in polarities]
    return _Search([key("digests", *shelf)], marks)


def _matching(
    store: Store, search: _Search, start: str, before: str | None, limit: int
) -> tuple[list[str], str | None]:
    """Up to `limit` entries, newest first, and the one to carry on from if there may be more."""
    size = _DIGESTS_A_READ if search.marks else limit + 1
    found: list[str] = []
    for _ in range(_MOST_DIGESTS // _DIGESTS_A_READ):
        pages = (
            store.entries(at, after=before, limit=size, descending=True) for at in search.indexes
        )
        merged = sorted(chain.from_iterable(pages), reverse=True)
        page = list(islice(takewhile(start.__lt__, merged), size))
        if search.marks:
            found += sorted({e for mark in search.marks for e in page if mark in e}, reverse=True)
        else:
            found += page
        if len(found) > limit:
            return found[:limit], found[limit - 1]
        if len(page) < size:
            return found, None
        before = page[-1]
    return found, before
