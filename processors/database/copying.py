"""Copy a whole database into an empty one, on the same engine or the other."""

from typing import Any

import msgspec
from sqlalchemy import Connection, delete, select

from ...models.errors import UserError
from ..events import Review
from . import schema, word_index
from .bulk import insert
from .tokens import tokens_of

_ROWS_AT_ONCE = 2000


def require_empty(db: Connection) -> None:
    """Raise `UserError` if the database has corpora, deletions or erased users."""
    for table in (schema.corpora, schema.deletions, schema.erased_users):
        if db.execute(select(table).limit(1)).first():
            raise UserError(
                "The database has reviews or lexicons of its own, and two states cannot be merged. "
                "Name an empty one."
            )


def copy(source: Connection, target: Connection) -> None:
    """Copy every table within the target's transaction, so an interruption leaves it empty."""
    require_empty(target)
    for table in schema.metadata.sorted_tables:
        target.execute(delete(table))
        # The outbox numbers its own rows.
        columns = [each for each in table.c if each is not schema.outbox.c.key]
        query = select(*columns).order_by(*table.primary_key)
        for rows in source.execute(
            query, execution_options={"yield_per": _ROWS_AT_ONCE}
        ).partitions():
            insert(target, table, list(map(tuple, rows)), [each.name for each in columns])
            if table is schema.review_contents:
                word_index.add(target, [(row.review_key, _tokens(row)) for row in rows])


def _tokens(row: Any) -> str:
    extra = row.extra and msgspec.json.decode(row.extra)
    review = Review(review_id="", category="", title=row.title, text=row.text, extra=extra)
    return tokens_of(review)
