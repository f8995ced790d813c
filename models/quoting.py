"""Rate how well a sentence stands alone as a quote, and make it safe to show."""

import html
import re
import unicodedata

from .text.markup import TAG

_TAG = re.compile(TAG)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LEANS_ON_CONTEXT = re.compile(r"(?i)\W|(?:and|but|also|however|so|or|which|plus|not only)\b")
_SHORTEST, _LONGEST = 28, 80
"""A sentence between these widths, in columns, makes the best quote."""
LONGEST_QUOTE = 300
"""A quote is cut after this many characters."""


def quotability(sentence: str) -> float:
    """Rate a sentence as a quote, from 0 to 1.

    A good one says something, fits on a line, and needs no sentence before it.

    >>> quotability("The zip broke on the second wear.") > quotability("And the zip too.")
    True
    """
    width = width_of(sentence)
    fit = min(width / _SHORTEST, 1, _LONGEST / max(width, 1)) ** 3
    return fit / 2 if _LEANS_ON_CONTEXT.match(sentence) else fit


def tidy(text: str) -> str:
    """Reduce text to one line, with no markup and nothing that a terminal would obey.

    >>> tidy("Tea &amp; <b>cake</b>\\x1b[2J")
    'Tea & cake [2J'
    """
    return " ".join(printable(html.unescape(_TAG.sub(" ", text))).split())


def tidy_input(text: str) -> str:
    """Tidy what a user typed, which unlike a stored review may still hold lone surrogates."""
    return tidy(text.encode(errors="replace").decode())


def printable(text: str) -> str:
    """Turn control characters into spaces, so that text cannot forge a line or move a cursor."""
    return _UNPRINTABLE.sub(" ", text)


def width_of(text: str) -> int:
    """Measure text in terminal columns, of which a Chinese or Korean character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)
