"""A user's id, where a file has only their name or e-mail address."""

import re
from hashlib import sha256

from ..decoding.values import mend

_HANDLE = re.compile(r"(?![A-Z][a-z]+$)[\w.-]+", re.ASCII)


def pseudonym(name: str) -> str:
    """A user's id made from a person's name or e-mail address. A mere handle stays as it is.

    >>> pseudonym("Ann@example.com") == pseudonym("ann@example.com"), pseudonym("kettlefan")
    (True, 'kettlefan')
    """
    if _HANDLE.fullmatch(name):
        return name
    return "u-" + sha256(mend(name).lower().encode()).hexdigest()[:16]
