"""Read the key of a Kafka record, however it was serialised."""

import re
from contextlib import suppress

import msgspec

from ...processors.decoding import BadRecord
from ...processors.decoding.values import identifier
from ..files.columns import flattened
from .envelopes import own_fields, payload_of

Key = dict[str, str]
"""A key maps its fields to their values. A single plain value is under the name ""."""
_BINARY = re.compile(r"[\x00-\x1f\ufffd]")
_STRUCT = re.compile(r"Struct\{(.*)\}")
_LONGEST = 64 * 1024


def read_key(key: bytes) -> Key:
    r"""Read a key that is text, JSON, or a number as Kafka's serialisers write it.

    >>> [read_key(key) for key in (b"r1", b"\0\0\0\0\0\0\0*", b'{"id": 7}', b"Struct{id=7}")]
    [{'': 'r1'}, {'': '42'}, {'id': '7'}, {'id': '7'}]
    """
    if len(key) > _LONGEST:
        raise BadRecord(f"the key is longer than {_LONGEST:,} bytes")
    if key.startswith((b"{", b'"')):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            return _values(msgspec.json.decode(key))
    text = key.decode(errors="replace")
    if _BINARY.search(text):
        return {"": str(int.from_bytes(key, signed=True)) if len(key) in (4, 8) else key.hex()}
    if struct := _STRUCT.fullmatch(text):  # A row's key, through Connect's converter for strings.
        return _values(dict(pair.partition("=")[::2] for pair in struct[1].split(",")))
    return {"": text} if text.strip() else {}


def identifier_or_none(value: object) -> str | None:
    """Convert a value to an id, or return None if it cannot be one."""
    with suppress(BadRecord):
        return identifier(value)
    return None


def _values(key: object) -> Key:
    if isinstance(key, dict) and key.keys() == {"schema", "payload"}:
        key = payload_of(key)
    fields = flattened(own_fields(key)) if isinstance(key, dict) else {"": key}
    values = {name: identifier_or_none(_unquoted(value)) for name, value in fields.items()}
    return {name: value for name, value in values.items() if value}


def _unquoted(value: object) -> object:
    """Unwrap an id that MongoDB's connector has written as JSON inside a string."""
    if isinstance(value, str) and value.startswith(("{", '"')):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            inner = msgspec.json.decode(value)
            return next(iter(inner.values()), None) if isinstance(inner, dict) else inner
    return value
