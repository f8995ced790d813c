"""Format 4: the vectors of clauses, and how they were grouped. Both tables start empty."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary

revision = "4"
down_revision = "3"


def upgrade() -> None:
    key = BigInteger().with_variant(Integer(), "sqlite")
    op.create_table(
        "clause_vectors",
        Column("review_key", key, primary_key=True, autoincrement=False),
        Column("digest", BigInteger, primary_key=True, autoincrement=False),
        Column("vector", LargeBinary, nullable=False),
        comment="What the encoder made of a review's clauses. They can always be made again.",
    )
    op.create_table(
        "clause_groups",
        Column("digest", BigInteger, primary_key=True, autoincrement=False),
        Column("made_at", BigInteger, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("groups", LargeBinary, nullable=False),
        comment="How the latest sets of clauses were grouped. It holds none of their words.",
    )
