"""Sentences as quotes: which stand well alone, and how to show one."""

import html
import re
import unicodedata

from .text.markup import TAG

_TAG = re.compile(TAG)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LEANS_ON_CONTEXT = re.compile(r"(?i)\W|(?:and|but|also|however|so|or|which|plus|not only)\b")
_SHORTEST, _LONGEST = 28, 80


def quotability(sentence: str) -> float:
    """From 0 to 1. A good quote says something, fits on a line, and needs no sentence before it.

    >>> quotability("The zip broke on the second wear.") > quotability("And the zip too.")
    True
    """
    width = width_of(sentence)
    fit = min(width / _SHORTEST, 1, _LONGEST / max(width, 1)) ** 3
    return fit / 2 if _LEANS_ON_CONTEXT.match(sentence) else fit


def tidy(text: str) -> str:
    """Plain text on one line, with nothing in it that a terminal would obey.

    >>> tidy("Tea &amp; <b>cake</b>\\x1b[2J")
    'Tea & cake [2J'
    """
    return " ".join(printable(html.unescape(_TAG.sub(" ", text))).split())


def printable(text: str) -> str:
    """Control characters become spaces, so that a review cannot forge a line or move a cursor."""
    return _UNPRINTABLE.sub(" ", text)


def width_of(text: str) -> int:
    """In columns, of which a Chinese or Korean character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)
