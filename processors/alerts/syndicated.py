"""Keep a review that is repeated on many products from counting as many in the alerts."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from ..database.bulk import select_among
from ..database.schema import stored_reviews, untested_reviews
from ..syndication import OTHER
from . import records
from .records import Alert

_review, _other, _untested = stored_reviews.c, OTHER.c, untested_reviews.c
_WAITING = select(_untested.review_key).where(
    _untested.corpus_key == _other.corpus_key,
    _untested.created_at == _other.created_at,
    _untested.review_id == _other.review_id,
)
_IS_SHARED = select(_other.key).where(
    _other.signature == _review.signature,
    _other.product_id.is_distinct_from(_review.product_id),
)
_SHARED = select(_review.signature).where(_IS_SHARED.exists()).distinct()
_SHOWN = select(_other.review_id, _other.signature, _other.product_id).where(
    _other.created_at.is_not(None), ~_WAITING.exists()
)
_SIGNATURES = select(_review.signature).where(_review.signature.is_not(None)).distinct()
_IDS = select(_review.review_id)


def seen_before(db: Connection, review_ids: Sequence[str]) -> set[str]:
    """Which of these reviews, tested in this order, the detectors have seen on another product.

    It is not enough to ask which are copies, as the first of them may be the last to arrive.
    """
    shared = [signature for [signature] in select_among(db, _SHARED, _review.review_id, review_ids)]
    if not shared:
        return set()
    turn = {review_id: place for place, review_id in enumerate(review_ids)}
    shown = select_among(db, _SHOWN, _other.signature, shared)
    products: dict[int, set[str | None]] = {signature: set() for signature in shared}
    repeats = set()
    for review_id, signature, product_id in sorted(shown, key=lambda row: turn.get(row[0], -1)):
        products[signature].add(product_id)
        if len(products[signature]) > 1:
            repeats.add(review_id)
    return repeats


def raised_elsewhere(db: Connection, alert: Alert, review_ids: Sequence[str]) -> Alert | None:
    """Another product's alert on the same aspect, if mostly the same reviews lie behind both."""
    if not alert.aspect_id:
        return None
    own = _signatures(db, review_ids)
    copies = [at for [at] in select_among(db, _IDS, _review.signature, own)]
    for _, other in records.resting_on(db, copies):
        if other.aspect_id == alert.aspect_id and other.product_id != alert.product_id:
            common = own & _signatures(db, other.review_ids)
            if 2 * len(common) > min(len(review_ids), len(other.review_ids)):
                return other
    return None


def _signatures(db: Connection, review_ids: Sequence[str]) -> set[int]:
    return {each for [each] in select_among(db, _SIGNATURES, _review.review_id, review_ids)}
