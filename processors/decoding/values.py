"""Parse ids, names, text, counts and flags as people and programs write them."""

import re
from decimal import Decimal

from .limits import MAX_NAME_LENGTH, MAX_TEXT_LENGTH, BadRecord, abbreviated

_BLANKS = frozenset(["", "-", "–", "—", "n/a", "#n/a", "na", "<na>", "nan", "nat", "null", "none"])
_BLANKS |= {"\\n", "undefined"}
_NOT_USERS = _BLANKS | {
    *("0", "-1", "anonymous", "anon", "guest", "unknown", "customer", "user", "deleted"),
    *("[deleted]", "[removed]", "deleted user", "anonymous user", "anonymous customer"),
    *("guest user", "a google user", "google user", "amazon customer", "an amazon customer"),
    *("kindle customer", "a customer", "verified buyer", "verified customer", "verified reviewer"),
    *("etsy buyer", "a tripadvisor member", "aliexpress shopper", "anonym", "anonyme", "anónimo"),
    *("anonimo", "gast", "00000000-0000-0000-0000-000000000000", "匿名", "匿名用户", "익명"),
}
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
_FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_BREAK = re.compile(r" ?[\t-\r\x85][\t-\r\x85 ]*")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_COUNT = re.compile(
    r"(-?\d{1,3}(?:[,.'’\s]\d{3}){1,3}|-?\d{1,12})(?:[.,]0{1,2})?(?:\s*(?:/|of)\s*\d+|\s+\D+)?"
)


def is_blank(value: object) -> bool:
    """Return whether a value is missing, or is a placeholder such as "n/a" or NaN."""
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or value != value


def replace_unstorable(text: str) -> str:
    """Replace NUL and lone surrogates, which cannot be stored, one for one so that offsets hold."""
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


def prose(value: object) -> str | None:
    """Read a text or a title, keeping its characters where they are. A blank gives None."""
    if not isinstance(value, str):
        return _digits(value)
    if len(value) > MAX_TEXT_LENGTH:
        raise BadRecord(f"has {len(value):,} characters, and the limit is {MAX_TEXT_LENGTH:,}")
    return replace_unstorable(value) if value and not value.isspace() else None


def identifier(value: object) -> str | None:
    """Read an id that is safe to use in a database key. A blank gives None.

    >>> identifier(" 007 "), identifier(7.0), identifier("NULL")
    ('007', '7', None)
    """
    if not isinstance(value, str):
        return _digits(value)
    value = value.strip()
    if len(value) > MAX_NAME_LENGTH:
        raise BadRecord(f"has {len(value):,} characters, and the limit is {MAX_NAME_LENGTH}")
    if not value.isprintable():
        if _CONTROL.search(value):
            raise BadRecord(f"{abbreviated(value)} holds a control character")
        value = replace_unstorable(value)
    return None if value.lower() in _BLANKS else value


def name(value: object) -> str | None:
    """Read an id that may be a name, turning any line break into a space.

    >>> name("Steel\\r\\nkettle")
    'Steel kettle'
    """
    if isinstance(value, str) and not value.isprintable():
        value = _BREAK.sub(" ", value)
    return identifier(value)


def user(value: object) -> str | None:
    """Read a user's id. A placeholder such as "anonymous" gives None."""
    given = name(value)
    return None if given is None or given.lower() in _NOT_USERS else given


def label(value: object) -> str | None:
    """Read a name that is only shown, as one line. Here "NA" is North America, and not a blank."""
    text = _CONTROL.sub(" ", prose(value) or "").strip()[:MAX_NAME_LENGTH].rstrip()
    return None if is_blank(text) and text != "NA" else text


def votes(value: object) -> int | None:
    """Read a count, which may be written "1,204", "3 people found this helpful" or [helpful, all].

    >>> votes("1,204"), votes("One person found this helpful"), votes([1, 2])
    (1204, 1, 1)
    """
    if type(value) is int and 0 <= value < 2**32:
        return value
    if is_blank(value):
        return None
    if isinstance(value, list) and len(value) == 2:
        value = value[0]
    written = value if isinstance(value, str) else _digits(value) or ""
    written = re.sub(r"^\[(\d+), ?\d+\]$", r"\1", re.sub(r"(?i)^one\b", "1", written.strip()))
    if not (found := _COUNT.fullmatch(written)):
        raise BadRecord(f"{abbreviated(value)} is not a whole number")
    return max(0, int(re.sub(r"[^\d-]", "", found[1])))


def flag(value: object) -> bool:
    """Read true or false in any usual spelling. A blank is false."""
    if is_blank(value):
        return False
    written = str(value) if isinstance(value, str | bool) else _digits(value) or ""
    if (meaning := _FLAGS.get(written.strip().lower())) is None:
        raise BadRecord(f"{abbreviated(value)} is neither true nor false")
    return meaning


def _digits(value: object) -> str | None:
    """Convert a number to the string that was meant. Spreadsheets turn the id 7 into 7.0."""
    if is_blank(value):
        return None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise BadRecord(f"{abbreviated(value)} should be a string")
    if not -1e40 < value < 1e40:
        raise BadRecord("is too large a number")
    return str(value).removesuffix(".0")
