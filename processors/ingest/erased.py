"""Record erased users as keyed hashes, so that their reviews are never stored again."""

import hmac
from collections.abc import Iterable
from hashlib import sha256

from sqlalchemy import Connection, select

from ..database import properties
from ..database.bulk import among, upsert
from ..database.schema import erased_users
from ..decoding.pseudonyms import aliases

_ANY = select(erased_users).limit(1)


def mark(db: Connection, user_ids: Iterable[str]) -> None:
    """Record that these users have been erased."""
    mark_hashed(db, map(_plain_hash, user_ids))


def mark_hashed(db: Connection, plain_hashes: Iterable[str]) -> None:
    """Record erased users by the unkeyed hashes of their ids, which format 1 stored."""
    key = _key(db)
    upsert(db, erased_users, [(_keyed(key, each),) for each in set(plain_hashes)])


def erased_among(db: Connection, user_ids: Iterable[str | None]) -> set[str]:
    """Return those of these user ids that belong to erased users."""
    if db.scalar(_ANY) is None:
        return set()
    key, users = _key(db), set(filter(None, user_ids))
    # An e-mail address is the same user in any letter case, which its pseudonym captures.
    digests = [
        (_keyed(key, _plain_hash(alias)), user)
        for user in users
        for alias in (aliases(user) if "@" in user else [user])
    ]
    marked = select(erased_users).where(among(db, erased_users.c.digest, dict(digests)))
    found = set(db.scalars(marked))
    return {user for digest, user in digests if digest in found}


def _key(db: Connection) -> bytes:
    return bytes.fromhex(properties.get(db, "erasure_key"))


def _keyed(key: bytes, plain_hash: str) -> str:
    return hmac.digest(key, plain_hash.encode(), "sha256").hex()


def _plain_hash(user_id: str) -> str:
    """Hash an id with no key, as format 1 did, so that its markers can be carried over."""
    return sha256(b"aspectstream user " + user_id.encode(errors="replace")).hexdigest()
