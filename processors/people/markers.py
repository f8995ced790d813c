"""The markers that keep erased users out of the store."""

import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256

import msgspec

from ..store.interface import Collection, Store
from ..store.transaction import Transaction
from .pseudonyms import pseudonym

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"(?:\s*:)?')
_NUMBERED_USER = re.compile(
    r'(?i)"[^"]{0,20}(?:user|customer|author|reviewer)[^"]{0,20}"\s*:\s*(\d+)'
)
_CELL = re.compile(r"[^,;|\t\r\n]+")


def mark(transaction: Transaction, user_id: str) -> None:
    transaction.put(Collection.ERASED, _hashed(user_id), b"{}")


def erased_among(transaction: Transaction, user_ids: Iterable[str | None]) -> set[str]:
    by_hash = {_hashed(user_id): user_id for user_id in set(user_ids) if user_id}
    return {by_hash[hashed] for hashed in transaction.read(Collection.ERASED, by_hash)}


def names_erased_user(store: Store, record: bytes) -> bool:
    """Whether a record that could not be read seems to be an erased user's, so must not be kept."""
    ids = possible_ids(record)
    return bool(erased_among(Transaction(store), ids | set(map(pseudonym, ids))))


def possible_ids(record: bytes) -> set[str]:
    """Whatever could be a user's id in a JSON object or a row of cells, however broken it is.

    >>> sorted(possible_ids(b'{"user_id": 7, "rating": 5, "text": "Go'))
    ['7']
    >>> sorted(possible_ids(b'r1;"u1";Good'))
    ['Good', 'r1', 'u1']
    """
    text = record.decode(errors="replace")
    if not text.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
        return {cell.strip(' "') for cell in _CELL.findall(text)}
    found = set(_NUMBERED_USER.findall(text))
    for quoted in _STRING.findall(text):
        # A key, with its colon, does not decode.
        with suppress(msgspec.DecodeError):
            found.add(msgspec.json.decode(quoted).strip())
    return found


def _hashed(user_id: str) -> str:
    return sha256(b"aspectstream user " + user_id.encode(errors="replace")).hexdigest()
