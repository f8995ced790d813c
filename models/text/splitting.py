"""The types by which a language tells the segmenter how to find tokens, and what each one is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple


class Role(IntEnum):
    """A token's part in the structure of a text. The network reads those before `IGNORED`."""

    WORD = auto()
    CONJUNCTION = auto()
    OPENER = auto()
    """A word that is in no proper name, so that its capital marks the start of a sentence."""
    PRONOUN = auto()
    """A pronoun, an article or another small word that neither starts nor ends a term."""
    ABBREVIATION = auto()
    PROS = auto()
    CONS = auto()
    VERDICT = auto()
    CONTRAST = auto()
    EMOTICON = auto()
    SYMBOL = auto()
    PLUS = auto()
    COMMA = auto()
    COLON = auto()
    DASH = auto()
    CLOSER = auto()
    ELLIPSIS = auto()
    STOP = auto()
    IGNORED = auto()
    LINE_BREAK = auto()
    TEXT_END = auto()


class Case(IntEnum):
    LOWER = 0
    CAPITALISED = 1
    UPPER = 2
    NONE = 3


class Word(NamedTuple):
    """A token with its spelling tidied, so that "Isn&#39;t" and "isn’t" share one form."""

    form: str
    role: Role
    case: Case = Case.LOWER


@dataclass(frozen=True)
class SplittingRules:
    """How one language's text is split into tokens, sentences and terms."""

    token_pattern: str
    """Its one group captures a token, which never holds a space."""
    interpret: Callable[[str], Word]
    syllabic: bool = False
    """Whether each character is read as a word."""
    unmarked_end: re.Pattern[str] | None = None
    """Matches a space that ends a sentence although no full stop says so."""
    tidy_term: Callable[[str, int, int], tuple[int, int] | None] | None = None
    """Takes a text and a term's span in it, and gives a better span, or None for no term."""

    @cached_property
    def token(self) -> re.Pattern[str]:
        """The compiled pattern. Compiling is slow, so it waits for the language's first text."""
        return re.compile(self.token_pattern)
