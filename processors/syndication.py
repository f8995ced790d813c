"""Recognise one person's review where a shop repeats it on several products.

Reviews that share a signature are the same review. One of them is a copy if another product has it
earlier. That depends only on what is stored, and so not on the order of arrival.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, func, select, tuple_

from .database.bulk import select_among
from .database.schema import stored_reviews
from .times import DAY

_DISTINCTIVE_BYTES = 60
"""Two people do not write this much alike. In UTF-8 it is about a dozen words in any script."""
_UNDATED = 1 << 62
_review = stored_reviews.c
_MEMBERS = select(
    _review.key, _review.signature, _review.created_at, _review.product_id, _review.is_copy
)

OTHER = stored_reviews.alias("other")
"""The table under a second name, for conditions on the reviews that one may be a copy of."""


class Member(NamedTuple):
    """A review that has a signature, and so may be syndicated."""

    key: int
    signature: int
    created_at: int | None
    product_id: str | None
    is_copy: bool = False


def signature_of(
    corpus_key: int,
    user_id: str | None,
    rating: float | None,
    created_at: int | None,
    title: str | None,
    text: str | None,
) -> int | None:
    """Hash what a review's copies share, or return None if a stranger might write the same.

    An author and a long text are proof enough. With only one of them, the title and the day must
    agree too. Signatures are stored, so to change them, make them anew in a migration.

    >>> len({signature_of(1, "ann", 5, None, None, text) for text in ("Great!", "great! ")})
    1
    >>> signature_of(1, None, 5, None, None, "Great!") is None
    True
    """
    words = _plain(text or title)
    is_distinctive = len(words) >= _DISTINCTIVE_BYTES
    if not (words and (user_id or is_distinctive)):
        return None
    about: tuple[object, ...] = corpus_key, user_id or None, rating and float(rating)
    if not (user_id and is_distinctive):
        about += created_at and created_at // DAY, _plain(title).hex()
    digest = blake2b(ascii(about).encode() + words, digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def distinctive_words(text: str | None) -> bytes | None:
    """Give a text in plain form if it is so long that two people would not both have written it."""
    return words if len(words := _plain(text)) >= _DISTINCTIVE_BYTES else None


def stored_members(db: Connection, signatures: Iterable[int]) -> list[Member]:
    """Load the stored reviews that have any of these signatures."""
    return [Member(*row) for row in select_among(db, _MEMBERS, _review.signature, signatures)]


def other_copies(db: Connection, key: int) -> list[int]:
    """List the keys of the other stored reviews that are the same review as this one."""
    signature = select(OTHER.c.signature).where(OTHER.c.key == key).scalar_subquery()
    same = select(_review.key).where(_review.signature == signature, _review.key != key)
    return list(db.scalars(same.order_by(_review.key)))


def copies_among(members: Iterable[Member]) -> Iterator[int]:
    """Yield the keys of the reviews that another product has earlier.

    Among reviews of one date, the product with the lowest id is taken to be first.

    >>> list(copies_among([Member(1, 7, 20, "a"), Member(2, 7, 10, "c"), Member(3, 7, 10, "b")]))
    [2, 1]
    """
    groups = defaultdict(list)
    for member in members:
        groups[member.signature].append(member)
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=_order)
            home, has_spread = group[0].product_id or "", False
            for member in group:
                if has_spread := has_spread or (member.product_id or "") != home:
                    yield member.key


def counted_once(scope: Sequence[ColumnElement[bool]] = ()) -> ColumnElement[bool]:
    """Build a condition on `stored_reviews` that keeps each syndicated review once.

    `scope` has conditions on `OTHER`. A copy stands in if no earlier one meets them.
    """
    if not scope:
        return ~_review.is_copy
    own, other = _order_in(stored_reviews), _order_in(OTHER)
    earlier = select(OTHER.c.key).where(
        OTHER.c.signature == _review.signature,
        other[1] != own[1],
        tuple_(*other) < tuple_(*own),
        *scope,
    )
    return ~_review.is_copy | ~earlier.correlate(stored_reviews).exists()


def _order(member: Member) -> tuple[int, str]:
    return _UNDATED if member.created_at is None else member.created_at, member.product_id or ""


def _order_in(table: FromClause) -> tuple[ColumnElement[Any], ColumnElement[Any]]:
    return func.coalesce(table.c.created_at, _UNDATED), func.coalesce(table.c.product_id, "")


def _plain(text: str | None) -> bytes:
    return b" ".join((text or "").lower().encode().split())
