"""The markers that keep erased users out of the store."""

from collections.abc import Iterable
from hashlib import sha256

from ..store.interface import Collection
from ..store.transaction import Transaction


def mark(transaction: Transaction, user_id: str) -> None:
    transaction.put(Collection.ERASED, _hashed(user_id), b"{}")


def erased_among(transaction: Transaction, user_ids: Iterable[str | None]) -> set[str]:
    by_hash = {_hashed(user_id): user_id for user_id in set(user_ids) if user_id}
    return {by_hash[hashed] for hashed in transaction.read(Collection.ERASED, by_hash)}


def _hashed(user_id: str) -> str:
    return sha256(b"aspectstream user " + user_id.encode(errors="replace")).hexdigest()
