"""What a language must tell the segmenter: how to find tokens, and what each one is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple


class Role(IntEnum):
    """A token's part in the structure of a text. The network reads those before `IGNORED`."""

    WORD = auto()
    PRONOUN = auto()
    ABBREVIATION = auto()
    PROS = auto()
    CONS = auto()
    VERDICT = auto()
    CONTRAST = auto()
    EMOTICON = auto()
    SYMBOL = auto()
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


class Word(NamedTuple):
    """A token with its spelling tidied, so that "Isn&#39;t" and "isn’t" share one form."""

    form: str
    role: Role
    case: Case = Case.LOWER


@dataclass(frozen=True, slots=True)
class Language:
    code: str
    token: re.Pattern[str]
    """Its one group captures a token."""
    interpret: Callable[[str], Word]
