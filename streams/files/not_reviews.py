"""Rows that sit among a shop's reviews without being any: spam, and the shop's own replies."""

import re
from collections.abc import Callable

from ...processors.decoding import BadRecord
from ...processors.decoding.extra import words_in
from ...processors.decoding.values import is_blank

Check = Callable[[object], None]
_STATUS = re.compile(r"(?:comment|review|moderation)?(?:approved|status|state)|curated")


def check_for(column: str) -> Check | None:
    name = "".join(words_in(column))
    if name == "commentparent":
        return _refuse_reply
    return _refuse_spam if _STATUS.fullmatch(name) else None


def _refuse_reply(parent: object) -> None:
    if not is_blank(parent) and parent not in (0, "0"):
        raise BadRecord("the row is a reply to a review")


def _refuse_spam(status: object) -> None:
    """A review that is only unpublished still counts: shops often hold back the complaints."""
    if isinstance(status, str) and status.lower() in ("spam", "trash"):
        raise BadRecord(f"the row is marked as {status.lower()}")
