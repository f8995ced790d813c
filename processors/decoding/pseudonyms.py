"""Derive a user's id from an e-mail address or a handle, and tell handles from people's names."""

import re
from hashlib import sha256

from .values import replace_unstorable

_HANDLE = re.compile(r"(?![A-Z][a-z]+$)[\w.-]+", re.ASCII)
EMAIL = re.compile(r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_ONE_WORD = re.compile(r"@?[\w.-]+")
_NOT_IN_A_NAME = re.compile(r"[\d_@]|[a-z]\.[a-z]")
_LONGER_THAN_A_FIRST_NAME = 8


def pseudonym(name: str) -> str:
    """Hash a person's name or e-mail address into a user id. A handle is returned as it is.

    >>> pseudonym("Ann@example.com") == pseudonym("ann@example.com"), pseudonym("kettlefan")
    (True, 'kettlefan')
    """
    if _HANDLE.fullmatch(name):
        return name
    return "u-" + sha256(replace_unstorable(name).lower().encode()).hexdigest()[:16]


def is_handle(value: str, *, among_accounts: bool) -> bool:
    """Return whether a value is an account's handle, and could not be a person's name.

    Letters alone pass only `among_accounts`, as in a column of usernames, and only if long.

    >>> [is_handle(value, among_accounts=True) for value in ("ann_b", "kettlefan", "john", "张三")]
    [True, True, False, False]
    """
    if not _ONE_WORD.fullmatch(value):
        return False
    like_a_name = len(value) < _LONGER_THAN_A_FIRST_NAME or value.istitle() or value.isupper()
    unusual = among_accounts and value.isascii() and not like_a_name
    return unusual or bool(_NOT_IN_A_NAME.search(value))


def aliases(user: str) -> list[str]:
    """List the ids that a user may be stored under: the one given, and its pseudonym."""
    return list(dict.fromkeys([user, pseudonym(user)]))
