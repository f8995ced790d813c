"""Refuse the rows of an export that are not customers' reviews: spam, rejections and replies."""

from collections.abc import Callable
from functools import lru_cache

from ...processors.decoding import BadRecord
from ...processors.decoding.values import is_blank
from .name_words import is_filler, plain_words

Check = Callable[[object], None]
_STATUS = {"status", "state", "approved", "approval", "moderation", "moderated", "moderator"}
_STATUS |= {"curated", "publish", "publication", "decision", "result", "statut", "estado", "stato"}
_STATUS |= {"状态", "审核状态", "상태"}
_REFUSALS = {"spam", "trash", "trashed", "rejected", "declined", "denied", "refused", "disapproved"}
_REFUSALS |= {"removed", "deleted", "blocked", "banned", "fake", "fraud", "abgelehnt", "rejete"}
_REFUSALS |= {
    "reject",
    "refuse",
    "rechazado",
    "rechazada",
    "rejeitado",
    "rifiutato",
    "已拒绝",
    "반려",
}
_YES = {"true", "t", "yes", "y", "1", "1.0"}


class NotAReviewError(BadRecord):
    """The record is well formed, but the shop marks it as not being a customer's review."""


@lru_cache(4096)
def check_for(column: str) -> Check | None:
    """Return a check that refuses rows by this column's value, if its name calls for one."""
    words = plain_words(column)
    if words == ["comment", "parent"]:
        return _refuse_reply
    own = [word for word in words if word not in ("is", "was", "marked", "as")]
    own = [word for word in own if word in ("review", "comment") or not is_filler(word)]
    if len(own) < len(words) and words[0] in ("user", "customer", "author", "reviewer", "member"):
        return None
    own = [word for word in own if word not in ("review", "comment")]
    if own and _STATUS.issuperset(own):
        return _refuse_status
    if own in (["spam"], ["rejected"]) or (own == ["reply"] and "is" in words):
        return lambda flag: _refuse_flagged(flag, own[0])
    return None


def _refuse_reply(parent: object) -> None:
    if not is_blank(parent) and parent not in (0, "0"):
        raise NotAReviewError("the row is a reply to a review")


def _refuse_flagged(flag: object, what: str) -> None:
    if str(flag).strip().lower() in _YES:
        raise NotAReviewError(f"the row is marked as {what}")


def _refuse_status(status: object) -> None:
    """Refuse a row whose status says that it is spam, rejected or the like.

    A review that is only unpublished still counts, since shops often hold back the complaints.
    """
    if isinstance(status, str) and (what := _refusal_in(status[:60])):
        raise NotAReviewError(f"the row is marked as {what}")


@lru_cache(256)
def _refusal_in(status: str) -> str | None:
    words = plain_words(status)
    if words == ["not", "approved"]:  # Magento's word for rejected. It also has "Pending".
        return "not approved"
    return None if "not" in words else next((word for word in words if word in _REFUSALS), None)
