"""Format 3: each review's signature, and category totals that count a syndicated review once.

Alembic runs this file by its path, so it cannot use relative imports.
"""

from collections import Counter, defaultdict
from typing import Any

import msgspec
from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Connection, bindparam, false, text

from aspectstream.models.iterables import in_lists
from aspectstream.processors.syndication import Member, copies_among, signature_of
from aspectstream.processors.times import week_of

revision = "3"
down_revision = "2"

_AT_ONCE = 5000
_WRITTEN = text("""
    SELECT r.key, r.corpus_key, r.user_id, r.rating, r.created_at, w.title, w.text
    FROM stored_reviews r JOIN review_contents w ON w.review_key = r.key
    WHERE r.key BETWEEN :first AND :last AND w.review_key BETWEEN :first AND :last""")
_SHARING = text("""
    SELECT key, signature, created_at, product_id FROM stored_reviews
    WHERE signature IN :listed""").bindparams(bindparam("listed", expanding=True))
_COUNTED = text("""
    SELECT r.corpus_key, r.product_id, r.rating, t.mentions
    FROM stored_reviews r JOIN review_tags t ON t.review_key = r.key
    WHERE r.key IN :listed""").bindparams(bindparam("listed", expanding=True))
_VERDICTS = text("""
    SELECT r.corpus_key, r.created_at, a.sub_aspect, v.aspect_key, v.sign, v.score
    FROM stored_reviews r
    JOIN stored_verdicts v ON v.review_key = r.key
    JOIN aspects a ON a.key = v.aspect_key
    WHERE r.key IN :listed""").bindparams(bindparam("listed", expanding=True))
_GROUP = ("corpus_key", "grain", "member")
_SIDES = {1: "positive", 0: "neutral", -1: "negative"}
_Changes = dict[tuple[Any, ...], Counter[str]]


def upgrade() -> None:
    db = op.get_bind()
    op.add_column("stored_reviews", Column("signature", BigInteger))
    op.add_column(
        "stored_reviews", Column("is_copy", Boolean, nullable=False, server_default=false())
    )
    op.add_column("review_totals", Column("copies", BigInteger, nullable=False, server_default="0"))
    _sign(db)
    op.create_index("stored_reviews_by_signature", "stored_reviews", ["signature"])
    shared = "SELECT signature FROM stored_reviews GROUP BY signature HAVING count(signature) > 1"
    for signatures in in_lists(db.scalars(text(shared)).all(), _AT_ONCE):
        members = [Member(*row) for row in db.execute(_SHARING, {"listed": signatures})]
        for keys in in_lists(copies_among(members), _AT_ONCE):
            _discount(db, keys)
    db.exec_driver_sql("DELETE FROM verdict_totals WHERE positive + neutral + negative = 0")
    db.exec_driver_sql(
        "CREATE VIEW syndicated_copies AS "
        "SELECT review_id, product_id FROM stored_reviews WHERE is_copy"
    )
    # Redis holds each corpus's totals.
    db.exec_driver_sql(
        "INSERT INTO outbox (destination, kind, subject) "
        "SELECT d.name, 'corpus', CAST(c.key AS text) FROM destinations d, corpora c "
        "WHERE d.name = 'redis'"
    )


def _sign(db: Connection) -> None:
    signing = text("UPDATE stored_reviews SET signature = :signature WHERE key = :key")
    last_key = db.scalar(text("SELECT max(key) FROM stored_reviews")) or 0
    for first in range(1, last_key + 1, _AT_ONCE):
        if rows := db.execute(_WRITTEN, {"first": first, "last": first + _AT_ONCE - 1}).all():
            db.execute(signing, [{"key": k, "signature": signature_of(*rest)} for k, *rest in rows])


def _discount(db: Connection, keys: list[int]) -> None:
    """Mark these reviews as copies, and take them out of their corpora's and weeks' totals."""
    marking = text("UPDATE stored_reviews SET is_copy = :yes WHERE key = :key")
    db.execute(marking, [{"key": key, "yes": True} for key in keys])

    sizes: _Changes = defaultdict(Counter)
    for corpus_key, product_id, rating, mentions in db.execute(_COUNTED, {"listed": keys}):
        aspect_ids = [each[6] for each in msgspec.json.decode(mentions) if not each[5]]
        sizes[corpus_key, "product", product_id or ""].update(copies=1)
        sizes[corpus_key, "corpus", ""].update(
            copies=1,
            reviews=-1,
            rated=-(rating is not None),
            microstars=-round((rating or 0) * 1_000_000),
            explicit_mentions=-len(aspect_ids),
            placed_mentions=-sum(map(bool, aspect_ids)),
        )
    _add(db, "review_totals", _GROUP, sizes)

    verdicts: _Changes = defaultdict(Counter)
    for row in db.execute(_VERDICTS, {"listed": keys}):
        change = {_SIDES[row.sign]: -1, "score": -row.score}
        verdicts[row.corpus_key, "corpus", "", row.aspect_key].update(change)
        if row.created_at and row.sub_aspect is None:
            week = str(week_of(row.created_at))
            verdicts[row.corpus_key, "week", week, row.aspect_key].update(change)
    _add(db, "verdict_totals", (*_GROUP, "aspect_key"), verdicts)


def _add(db: Connection, table: str, key: tuple[str, ...], changes: _Changes) -> None:
    if names := sorted(set().union(*changes.values())):
        added = ", ".join(f"{name} = {name} + :{name}" for name in names)
        meant = " AND ".join(f"{name} = :{name}" for name in key)
        rows = [
            dict(zip(key, at, strict=True)) | {name: change[name] for name in names}
            for at, change in changes.items()
        ]
        db.execute(text(f"UPDATE {table} SET {added} WHERE {meant}"), rows)
