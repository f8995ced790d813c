"""Find where a shop's reply begins, when a site has pasted it after the customer's own words."""

import re

_SHOP = r"(?:the )?(?:owner|management|manager|seller|hotel|property|store|shop|developer|brand)"
_HEADING = rf"(?:(?:response|reply) from {_SHOP}|{_SHOP}(?:'s)? (?:response|reply))(?:\s*[:\n]| -)"
_THANKS = (
    r"thanks?(?: you)?(?: (?:so|very) much)? for (?:"
    r"(?:[\w ]{0,40} )?(?:your|this|such an?) (?:\w+ ){0,2}(?:review|feedback|comments|recent stay)"
    r"|taking (?:the|a) (?:time|moment) to (?:review|write|share|post|complete|leave|provide|let)"
    r"|(?:choosing to stay|staying) (?:with us|at)|choosing (?:us|our))"
)
_GREETING = r"(?:(?:Dear|Hi|Hello) [^.!?\n,]{1,40}[,!\n]\s*)?"
_EAST_ASIAN = (
    r"(?:商家|卖家|店家|掌柜|酒店|官方)回[复覆][:：]|(?:판매자|사장님) ?(?:답글|답변|댓글) ?[:：]"
)
_REPLY = re.compile(rf"{_GREETING}(?i:{_HEADING}|{_THANKS})|{_EAST_ASIAN}")


def without_reply(text: str) -> str:
    """Return the customer's own part of a review's text.

    >>> without_reply("No hot water.Dear Ann, Thank you for your review. We are sorry.")
    'No hot water.'
    >>> without_reply("Thank you for your kindness. The seller's response was quick.")
    "Thank you for your kindness. The seller's response was quick."
    """
    # The pattern is slow, and every reply holds one of these.
    english = "hank" in text or "espon" in text or "eply" in text
    is_hinted = english or "回" in text or "답" in text or "댓" in text
    reply = _REPLY.search(text) if is_hinted else None
    # What opens a text answers nothing: a customer is thanking other reviewers.
    return text[: reply.start()] if reply and reply.start() else text
