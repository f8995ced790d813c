"""Named facts about the database itself, such as its id and the taggers that it was filled by."""

from secrets import token_hex
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, select

from .bulk import upsert
from .schema import properties

_VALUE = select(properties.c.value).where(properties.c.name == bindparam("name"))


def get(db: Connection, name: str, default: Any = None) -> Any:
    """Read the property with this name, or return `default` if it has not been set."""
    stored = db.scalar(_VALUE, {"name": name})
    return default if stored is None else msgspec.json.decode(stored)


def put(db: Connection, name: str, value: object) -> None:
    """Store a value as JSON under this name."""
    upsert(db, properties, [(name, msgspec.json.encode(value))])


def initialise(db: Connection) -> None:
    """Give a new database the id that Kafka and Redis know it by, and its key for hashing ids."""
    put(db, "id", token_hex(8))
    put(db, "erasure_key", token_hex(32))
