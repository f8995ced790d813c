"""Parse ratings in the many ways that they are written, and convert them to one to five stars."""

import re
from decimal import Decimal
from functools import lru_cache
from unicodedata import normalize

from .limits import BadRecord, abbreviated
from .values import is_blank

STARS = 5
_WORDS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
_WORD = re.compile(rf"\b(?:{'|'.join(_WORDS)})\b")
_NUMBER = r"(\d+(?:[.,]\d+)?(?:e\+?0\d)?)"
_OUT_OF = r"(?:/|out of|of|von|sur|de|su|van|av|z)"
_RATING = re.compile(
    rf"(?:(?:rated|rating|note)\W*|\+)?{_NUMBER}\s*(?:(%)|(?:stars? )?{_OUT_OF}\s*{_NUMBER})?\D*"
)
_NEGATIVE = re.compile(r"[-−](\d+(?:[.,]\d+)?)")
_DRAWN = re.compile(r"[★⭐*]+☆*")


def parse_rating(value: object) -> tuple[float, float | None] | None:
    """Parse a rating into its number and, if that is written too, the top of its scale.

    >>> parse_rating("4,5"), parse_rating("8.0 out of 10"), parse_rating("★★☆☆☆")
    ((4.5, None), (8.0, 10.0), (2.0, None))
    """
    if is_blank(value):
        return None
    if isinstance(value, str):
        if len(value) < 60 and (found := _read(value)):
            return found
    elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        if -1e9 < value < 1e9:
            return float(value), None
        raise BadRecord("is far too large a number")
    raise BadRecord(f"{abbreviated(value)} is not a number of stars")


def stars(value: object, scale: int = STARS, lowest: int | None = None) -> float | None:
    """Convert a rating out of `scale` to stars, in proportion but never below one star.

    If the `lowest` rating is given, that is one star, and the others are spread evenly up to five.

    >>> stars("8/10"), stars(9, scale=10), stars(1, scale=10), stars(0, scale=1, lowest=-1)
    (4.0, 4.5, 1.0, 3.0)
    """
    if lowest is not None and (written := parse_rating(value)) and written[1] is None:
        if not lowest <= written[0] <= scale:
            raise BadRecord(f"{abbreviated(value)} is not between {lowest} and {scale}")
        return round(1 + (STARS - 1) * (written[0] - lowest) / (scale - lowest), 4)
    if (type(value) is float or type(value) is int) and 1 <= value <= scale == STARS:
        return float(value)
    if not (written := parse_rating(value)):
        return None
    number, top = written[0], scale if written[1] is None else written[1]
    least = 0.5 if top == STARS else 0
    if not top or not least <= number <= top:
        raise BadRecord(f"{abbreviated(value)} is not between 1 and {top:g}")
    return max(1.0, round(number * STARS / top, 4))


@lru_cache(1000)
def _read(text: str) -> tuple[float, float | None] | None:
    text = " ".join(normalize("NFKC", text).replace("\ufe0f", "").lower().split())
    if negative := _NEGATIVE.fullmatch(text):
        return -float(negative[1].replace(",", ".")), None
    if _DRAWN.fullmatch(text):
        return float(len(text.rstrip("☆"))), None
    if not (found := _RATING.fullmatch(_WORD.sub(lambda word: _WORDS[word[0]], text))):
        return None
    top = "100" if found[2] else found[3]
    return float(found[1].replace(",", ".")), float(top.replace(",", ".")) if top else None
