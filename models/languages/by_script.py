"""The rules for code that is given text without its language, such as search and highlights.

Such code applies the word lists of all the languages at once.
"""

from collections.abc import Iterable
from dataclasses import replace

from . import CODES, language_for

_ALL = list(map(language_for, CODES))
LANGUAGE = replace(
    language_for("en"), stop_words=frozenset(word for each in _ALL for word in each.stop_words)
)
STOP_WORDS = LANGUAGE.stop_forms
is_content_word = LANGUAGE.is_content_word
WORDINGS = [each.complaints for each in _ALL]


def any_of(patterns: Iterable[str]) -> str:
    """Join regular expressions into one that matches any of them. Empty ones are left out.

    >>> any_of(["but|and", "", "但是"])
    '(?:but|and|但是)'
    """
    return f"(?:{'|'.join(filter(None, patterns))})"
