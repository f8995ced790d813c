"""Keep a record's unknown fields as `extra`, except any that could name or contact a person."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from .limits import MAX_EXTRA_BYTES, MAX_NESTING, TOO_DEEP, BadRecord
from .values import replace_unstorable

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\da-zA-Z_]+")
_CONTACT = re.compile(
    r"e ?mail|\bmail\b|(?:\b|tele|cell|mobile)phone(?! (?:model|type|case|brand|os))|\btel\b"
    r"|\bmobile(?: n(?:umber|o))?$|\bfax|whatsapp|\bip\b|\bipv|ipaddr|addr(?:ess|\b)|street"
    r"|\bzip(?:code|\b)|post(?:al)? ?code|birth|\bdob\b|\bssn\b|passport|avatar|contact|twitter"
    r"|instagram|facebook|linkedin|latitude|longitude|signature|surname|nick ?name|billing"
    r"|(?:first|last|full|given|family|middle|real|display|screen|user) ?name|ship(?:ping)? to\b"
    r"|telefon|adresse|correo|vorname|nachname|姓名|电话|手机号|邮箱|地址|昵称|이름|전화|이메일|주소"
)
_PERSON = re.compile(
    r"\b(?:author|buyer|client|consumer|customer|guest|member|owner|person|profile|purchaser"
    r"|recipient|reviewer|shopper|submitter|user|account|by\b)"
)
_ABOUT_A_PERSON = re.compile(
    r"\b(?:type|segment|tier|status|verified|count|age|gender|country|size|height|weight|rating"
    r"|score|service|support|votes|level)\b"
)
"""Facts that many customers share, such as "customer type", single nobody out."""
_NAMES = {"name", "nom", "nombre", "login", "shipping name"}
_EMAIL = re.compile(r"[\w.+-]@[\w-]{1,63}\.[a-z]{2}", re.IGNORECASE)


def words_in(name: str) -> list[str]:
    """Split a field's name into lower-case words, whatever its case and punctuation.

    >>> words_in("reviewerID"), words_in(" Review_Text ")
    (['reviewer', 'id'], ['review', 'text'])
    """
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(4096)
def is_personal(name: str) -> bool:
    """Return whether a field of this name could name or contact a person.

    >>> [is_personal(name) for name in ("reviewerName", "E-Mail", "product_name", "customer_type")]
    [True, True, False, False]
    """
    words = " ".join(words_in(name))
    if words in _NAMES or _CONTACT.search(words):
        return True
    return bool(_PERSON.search(words)) and not _ABOUT_A_PERSON.search(words)


def storable_extra(fields: Mapping[str, object]) -> dict[str, Any] | None:
    """Return the fields that may be stored. Beyond the size limit, the largest are left out."""
    kept: dict[str, Any] = _cleaned(fields, depth=1)
    excess = len(msgspec.json.encode(kept)) - MAX_EXTRA_BYTES
    if excess > 0:
        sizes = {name: len(msgspec.json.encode({name: kept[name]})) - 1 for name in kept}
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if excess > 0:
                excess -= sizes[name]
                del kept[name]
    return kept or None


def _cleaned(value: object, depth: int) -> Any:
    """Convert a value to plain JSON with no personal data, or to None if nothing is left."""
    if isinstance(value, str):
        return (
            None
            if not value or ("@" in value and _EMAIL.search(value))
            else replace_unstorable(value)
        )
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if value - value == 0 else None
    if depth > MAX_NESTING:
        raise BadRecord(TOO_DEEP)
    if isinstance(value, Mapping):
        named = ((replace_unstorable(str(name)), inner) for name, inner in value.items())
        return {
            name: kept
            for name, inner in named
            if not is_personal(name[:100]) and (kept := _cleaned(inner, depth + 1)) is not None
        }
    if isinstance(value, list | tuple):
        return [_cleaned(inner, depth + 1) for inner in value]
    return replace_unstorable(str(value))
