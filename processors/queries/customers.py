"""Find a customer, and read what they wrote."""

from difflib import SequenceMatcher
from heapq import nlargest
from typing import Any

from msgspec import Struct
from sqlalchemy import Select, func, select

from ...models.errors import NotFoundError
from ..database.bulk import among
from ..database.schema import stored_reviews
from .profiles import stored_id
from .reviews import ReviewPage, review_page
from .selection import Selection

_review = stored_reviews.c
_REVIEWS_READ, _CANDIDATES = 2000, 5000
_ALIKE = 0.7
"""How much of two ids must agree for one to be offered in place of the other."""


class Customer(Struct):
    """A user's id, with how many of the selected reviews they wrote."""

    user_id: str
    reviews: int


def latest_customers(selection: Selection, limit: int) -> list[Customer]:
    """List the authors of the most recently stored reviews that name one."""
    newest_first = _authors(selection).order_by(_review.key.desc())
    ids = selection.db.scalars(newest_first.limit(_REVIEWS_READ))
    return _counted(selection, list(dict.fromkeys(ids))[:limit])


def similar_customers(selection: Selection, text: str, limit: int) -> list[Customer]:
    """List the users whose ids contain this text or resemble it, the closest first."""
    wanted = text.strip().lower()

    def holding(part: str) -> list[str]:
        condition = func.lower(_review.user_id).contains(part, autoescape=True)
        query = _authors(selection).where(condition).distinct().order_by(_review.user_id)
        return list(selection.db.scalars(query.limit(_CANDIDATES)))

    def likeness(user_id: str) -> float:
        return SequenceMatcher(None, wanted, user_id.lower()).ratio()

    # One slip leaves one half of an id as it was.
    half = len(wanted) // 2
    near = dict.fromkeys([*holding(wanted[:half]), *holding(wanted[half:])])
    found = [*holding(wanted), *(each for each in near if likeness(each) >= _ALIKE)]
    best = nlargest(limit, dict.fromkeys(found), key=likeness)
    exact = filter(None, [stored_id(selection.db, text.strip())])
    return _counted(selection, list(dict.fromkeys([*exact, *best]))[:limit])


def reviews_by(selection: Selection, user: str, *, cursor: str | None, limit: int) -> ReviewPage:
    """List one page of a user's reviews, newest first.

    Every copy of a syndicated review is listed, since an erasure would remove them all.
    """
    if not (user_id := stored_id(selection.db, user)):
        raise NotFoundError(f"There are no reviews by the user {user!r}. Check the id.")
    theirs = selection.with_copies().narrowed(_review.user_id == user_id)
    return review_page(theirs, cursor=cursor, limit=limit)


def _authors(selection: Selection) -> Select[*tuple[Any, ...]]:
    """Build a query for the user id of each selected review that has one."""
    selected = selection.with_copies().where(indexed=False)
    return select(_review.user_id).where(_review.user_id.is_not(None), *selected)


def _counted(selection: Selection, user_ids: list[str]) -> list[Customer]:
    theirs = _authors(selection).where(among(selection.db, _review.user_id, user_ids))
    query = theirs.add_columns(func.count()).group_by(_review.user_id)
    reviews = {row[0]: row[1] for row in selection.db.execute(query)}
    return [Customer(user_id, reviews[user_id]) for user_id in user_ids if user_id in reviews]
