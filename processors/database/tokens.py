"""The tokens that a review is indexed by: its words, and the values of its extra fields.

SQLite deletes a review from its index by its tokens. So to change how they are made, rebuild the
index in a migration.
"""

import re
import unicodedata
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

from ..events import Review

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{1,60}}")
_ASCII_WORD = re.compile("[a-z0-9]{1,60}")
_FIELD_MARK = "§"
"""It is in no word, and SQLite's tokenizer takes it for a letter."""


def tokens_of(review: Review) -> str:
    """Return all the tokens that a review can be found by, with spaces between them."""
    text = f"{review.title} {review.text or ''}" if review.title else review.text or ""
    tokens = word_tokens(text)
    if review.extra:
        for field, value in leaves(review.extra):
            tokens += field_token(field), field_token(field, value)
    return " ".join(dict.fromkeys(tokens))


def word_tokens(text: str) -> list[str]:
    """Split text into lower-case words, or for unspaced scripts into characters and pairs.

    >>> word_tokens("It's a CAFÉ, 很好吃")
    ['it', 's', 'a', 'café', '很', '好', '吃', '很好', '好吃']
    """
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFKC", text).casefold()
    tokens = _WORD.findall(text)
    for run in unspaced_runs(text):
        tokens += run
        tokens += map(str.__add__, run, run[1:])
    return tokens


def unspaced_runs(text: str) -> list[str]:
    """Find the runs of Chinese, Japanese or Korean characters in a text."""
    return _UNSPACED_RUN.findall(text)


def field_token(field: str, value: object = None) -> str:
    """Make the token for having an extra field or, with `value`, for having that value in it.

    >>> field_token("size", 8.0) == field_token("size", "8")
    True
    """
    typed = "" if value is None else f"={as_typed(value)}"
    return _FIELD_MARK + blake2b((field + typed).encode(), digest_size=8).hexdigest()


def as_typed(value: object) -> str:
    """Write a value of an extra field as it would be typed on a command line."""
    typed = str(value)
    if typed.lower() in ("true", "false"):
        return typed.lower()
    return typed[:-2] if re.fullmatch(r"-?\d+\.0", typed) else typed


def leaves(value: Any, field: str = "") -> Iterator[tuple[str, object]]:
    """Yield each plain value in some JSON with its field's name, which has dots if it is nested."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, f"{field}.{name}" if field else name)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, field)
    elif value is not None:
        yield field, value
