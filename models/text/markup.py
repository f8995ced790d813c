"""Patterns for the HTML and links that reviews arrive with. Each repetition has a limit."""

import re

_BLOCK_TAGS = "br|p|div|li|ul|ol|tr|td|table|h[1-6]|hr|blockquote"
_INLINE_TAGS = "a|b|i|u|em|strong|span|font|img|input|video|sup|sub|small|script|style"
_TAG = rf"(?i:(?:<|&lt;)/?(?:{_BLOCK_TAGS}|{_INLINE_TAGS})%s/?(?:>|&gt;))"

TAG = _TAG % r"(?:\s{1,9}[\w-]{1,30}=[^<>]{0,500}?)?\s?"
CLOSED_UP_TAG = _TAG % r"(?:[^\S ]{1,9}[\w-]{1,30}=[^<> ]{0,500}?)?\t?"
ENTITY = r"&(?:amp;)?(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][\da-fA-F]{1,6});"
LINK = r"(?:https?://|www\.)[^\s<>\"]{0,500}[\w/]"
LINE_BREAK = r"\r\n|[\n\r\u2028\u2029]|\\n"

is_line_break = re.compile(rf"(?i)(?:{LINE_BREAK})\Z|(?:<|&lt;)/?(?:{_BLOCK_TAGS})\b").match
is_invisible = re.compile(f"{TAG}|{LINK}").fullmatch
_TAGS = re.compile(TAG)


def close_up_tags(text: str) -> str:
    """Turn the spaces inside tags into tabs, so that splitting at spaces leaves each tag whole."""
    if "<" not in text and "&lt;" not in text:
        return text
    return _TAGS.sub(lambda tag: tag[0].replace(" ", "\t"), text)
