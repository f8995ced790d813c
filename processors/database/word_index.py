"""Find reviews by their tokens. Each engine has an inverted index of its own kind."""

from collections.abc import Mapping, Sequence

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Column,
    Connection,
    MetaData,
    Select,
    Table,
    Text,
    column,
    delete,
    literal,
    select,
)

from ..events import Review
from .bulk import among, insert, is_sqlite
from .tokens import tokens_of

_index = Table("review_words", MetaData(), Column("rowid", BigInteger), Column("words", Text))


def add(db: Connection, entries: Sequence[tuple[int, str]]) -> None:
    """Index reviews. Each entry is a review's key and its tokens."""
    if not is_sqlite(db):
        entries = [(key, '{"' + tokens.replace(" ", '","') + '"}') for key, tokens in entries]
    insert(db, _index, entries)


def remove(db: Connection, reviews: Mapping[int, Review]) -> None:
    """Take these reviews, given by key, out of the index."""
    if not reviews:
        return
    if is_sqlite(db):
        commands = [("delete", key, tokens_of(review)) for key, review in sorted(reviews.items())]
        insert(db, _index, commands, [_index.name, "rowid", "words"])
    else:
        db.execute(delete(_index).where(among(db, _index.c.rowid, reviews)))


def purge(db: Connection) -> None:
    """Drop removed reviews' words from SQLite's index, which otherwise only marks them as gone."""
    if is_sqlite(db):
        insert(db, _index, [("optimize",)], [_index.name])


def holding(db: Connection, tokens: Sequence[str]) -> Select[int]:
    """Build a query for the keys of the reviews that have all these tokens."""
    if is_sqlite(db):
        wanted = column(_index.name).op("MATCH")(" ".join(f'"{token}"' for token in tokens))
    else:
        wanted = _index.c.words.op("@>")(literal(list(tokens), ARRAY(Text)))
    return select(_index.c.rowid).where(wanted)
