"""Format 2: real tables, the index of words, and the views for BI tools."""

from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Text,
)

revision = "2"
down_revision = None

_Key = BigInteger().with_variant(Integer(), "sqlite")
_Name = Text().with_variant(Text(collation="C"), "postgresql")
_SQLITE = {
    "time": "strftime('%Y-%m-%d %H:%M:%S', {} / 1000000, 'unixepoch')",
    "json": "{}",
    "elements": "json_each({}) AS m",
    "part": "json_extract(m.value, '$[{}]')",
    "index": [
        "CREATE VIRTUAL TABLE review_words "
        "USING fts5(words, content='', detail=none, columnsize=0, tokenize='ascii')"
    ],
}
_POSTGRESQL = {
    "time": "to_timestamp({} / 1000000.0)",
    "json": "CAST({} AS jsonb)",
    "elements": "jsonb_array_elements(CAST({} AS jsonb)) AS m (value)",
    "part": "(m.value ->> {})",
    "index": [
        "CREATE TABLE review_words (rowid bigint PRIMARY KEY, words text[] NOT NULL)",
        "CREATE INDEX review_words_by_word ON review_words USING gin (words)",
    ],
}


def upgrade() -> None:
    _create_tables()
    dialect = _SQLITE if op.get_bind().dialect.name == "sqlite" else _POSTGRESQL
    time, json, elements, part = (
        str(dialect[name]).format for name in ("time", "json", "elements", "part")
    )
    about = f"""
        r.review_id, r.product_id, c.category, c.language, r.rating, r.region,
        {time("r.created_at")} AS created_at"""
    source = "stored_reviews r JOIN corpora c ON c.key = r.corpus_key"
    views = {
        "reviews": f"""
            SELECT {about}, {time("w.updated_at")} AS updated_at, w.product_name, r.user_id,
                w.title, w.text, w.helpful_votes, {json("w.extra")} AS extra, t.polarity
            FROM {source}
            JOIN review_contents w ON w.review_key = r.key
            JOIN review_tags t ON t.review_key = r.key""",
        "mentions": f"""
            SELECT {about}, {part(0)} AS field,
                CAST({part(1)} AS integer) AS start_offset,
                CAST({part(2)} AS integer) AS end_offset,
                {part(3)} AS term, {part(4)} AS opinion, CAST({part(5)} AS boolean) AS implicit,
                a.aspect_id, a.name AS aspect, {part(8)} AS sub_aspect, {part(9)} AS polarity,
                CAST({part(10)} AS double precision) AS score,
                CAST({part(11)} AS double precision) AS confidence
            FROM {source}
            JOIN review_tags t ON t.review_key = r.key
            CROSS JOIN {elements("t.mentions")}
            LEFT JOIN aspects a
                ON a.corpus_key = c.key AND a.aspect_id = {part(6)} AND a.sub_aspect IS NULL""",
        "verdicts": f"""
            SELECT {about}, a.aspect_id, a.name AS aspect,
                CASE v.sign WHEN 1 THEN 'positive' WHEN -1 THEN 'negative' ELSE 'neutral' END
                    AS polarity,
                CAST(v.score AS double precision) / 100 AS score, v.mentions
            FROM {source}
            JOIN stored_verdicts v ON v.review_key = r.key
            JOIN aspects a ON a.key = v.aspect_key
            WHERE a.sub_aspect IS NULL""",
    }
    for statement in (*dialect["index"], *(f"CREATE VIEW {n} AS {q}" for n, q in views.items())):
        op.get_bind().exec_driver_sql(statement)


def _create_tables() -> None:
    """They are spelt out, so that this revision stays the same when the schema changes."""
    op.create_table(
        "properties",
        _primary("name", _Name),
        _required("value", LargeBinary),
        comment="Facts about the database itself, as JSON.",
    )
    op.create_table(
        "corpora",
        _primary("key", Integer),
        _required("category", _Name),
        _required("language", _Name),
        Column("model", Text),
        _required("lexicon_version", Integer),
        _required("sentiment_version", Integer),
        _required("stamp", Text),
        Column("reassignment", Text),
        comment="One category's reviews in one language, with the versions that are live for them.",
    )
    op.create_table(
        "lexicons",
        _primary("corpus_key", Integer),
        _primary("version", Integer),
        _required("lexicon", LargeBinary),
    )
    op.create_table(
        "lexicon_history",
        _primary("corpus_key", Integer),
        _primary("number", Integer),
        _required("at", BigInteger),
        Column("version", Integer),
        _required("cause", Text),
        _required("reason", Text),
        _required("reviews", BigInteger),
        comment="Each version that was published, and the latest candidates that were not.",
    )
    op.create_table(
        "aspects",
        _primary("key", Integer),
        _required("corpus_key", Integer),
        _required("aspect_id", _Name),
        Column("sub_aspect", _Name),
        _required("name", Text),
        _required("whole_product", Boolean),
        _required("live", Boolean),
        Index("aspects_by_corpus", "corpus_key"),
        comment="The live lexicon's aspects and sub-aspects, and any that stored tags still have.",
    )
    op.create_table(
        "stored_reviews",
        _primary("key", _Key),
        _required("review_id", _Name),
        _required("corpus_key", Integer),
        Column("product_id", _Name),
        Column("user_id", _Name),
        Column("rating", Double),
        Column("region", _Name),
        Column("created_at", BigInteger),
        _required("sorted_at", BigInteger),
        _required("received_at", BigInteger),
        _required("position", BigInteger),
        Column("latest_update", BigInteger),
        Index("stored_reviews_by_corpus", "corpus_key", "sorted_at", "review_id"),
        Index("stored_reviews_by_id", "review_id", unique=True),
        Index("stored_reviews_by_product", "product_id", "sorted_at"),
        Index("stored_reviews_by_user", "user_id"),
        comment="What reviews are filtered and ordered by. It is narrow, so that a scan is quick.",
    )
    op.create_table(
        "review_contents",
        _primary("review_key", _Key),
        Column("product_name", Text),
        Column("updated_at", BigInteger),
        Column("helpful_votes", BigInteger),
        Column("model", Text),
        Column("title", Text),
        Column("text", Text),
        Column("extra", Text),
        Column("spans", Text),
        Column("edited_spans", Text),
        Column("extraction", LargeBinary),
        comment="What was written, and all that the tagger found in it.",
    )
    op.create_table(
        "review_tags",
        _primary("review_key", _Key),
        _required("polarity", Text),
        Column("refined_rating", Double),
        _required("corrections", Integer),
        _required("mentions", Text),
        comment="What the lexicon, the weights and any corrections make of the tagger's findings.",
    )
    op.create_table(
        "stored_verdicts",
        _primary("review_key", _Key),
        _primary("aspect_key", Integer),
        _required("sign", SmallInteger),
        _required("score", SmallInteger),
        _required("mentions", Integer),
        comment="What one review says of one aspect or sub-aspect. A score is in hundredths.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "packed_verdicts",
        _primary("review_key", _Key),
        _required("verdicts", Text),
        comment="Each review's verdicts again, as one value, so that a count reads few rows.",
    )
    op.create_table(
        "verdict_totals",
        _primary("corpus_key", Integer),
        _primary("grain", _Name),
        _primary("member", _Name),
        _primary("aspect_key", Integer),
        _required("positive", BigInteger),
        _required("neutral", BigInteger),
        _required("negative", BigInteger),
        _required("score", BigInteger),
        comment="Verdicts summed for each corpus, and for each of its products and weeks.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "review_totals",
        _primary("corpus_key", Integer),
        _primary("grain", _Name),
        _primary("member", _Name),
        _required("reviews", BigInteger),
        _required("rated", BigInteger),
        _required("microstars", BigInteger),
        _required("explicit_mentions", BigInteger),
        _required("placed_mentions", BigInteger),
        comment="Reviews summed for each corpus, and for each of its products.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "deletions",
        _primary("review_id", _Name),
        _required("category", _Name),
        _required("language", _Name),
        Column("created_at", BigInteger),
        _required("received_at", BigInteger),
        _required("position", BigInteger),
        Column("latest_update", BigInteger),
        _required("by_file", Boolean),
        comment="Keeps a deleted review's place among its versions, and none of its words.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "erased_users",
        _primary("digest", _Name),
        comment="A keyed hash of each erased user's id.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "imports",
        _primary("content", _Name),
        _required("fingerprint", Text),
        _required("received_at", BigInteger),
        _required("first_ids", Text),
        comment="How each file's content was last read, and since when.",
    )
    op.create_table(
        "corrections",
        _primary("corpus_key", Integer),
        _primary("number", BigInteger),
        _required("review_key", _Key),
        _required("correction", LargeBinary),
        Index("corrections_by_review", "review_key"),
    )
    op.create_table(
        "learners",
        _primary("corpus_key", Integer),
        _required("changes", BigInteger),
        _required("changes_learnt", BigInteger),
        _required("reviews_counted", BigInteger),
        Column("progress", LargeBinary),
        Column("cooccurrence", LargeBinary),
        Column("published", LargeBinary),
        comment="Each corpus's online sentiment learner, and the weights that it last published.",
    )
    op.create_table(
        "recommender",
        _primary("part", _Name),
        _required("value", LargeBinary),
        comment="The fitted recommenders, which can always be fitted again.",
    )
    op.create_table(
        "untested_reviews",
        _primary("corpus_key", Integer),
        _primary("created_at", BigInteger),
        _primary("review_id", _Name),
        _required("review_key", _Key),
        _required("live", Boolean),
        comment="Reviews that the detectors have yet to see, in the order that they will.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "detectors",
        _primary("corpus_key", Integer),
        _primary("kind", _Name),
        _primary("member", _Name),
        _primary("aspect_id", _Name),
        _required("state", LargeBinary),
        comment="The sequential test of a product's aspect, or of a term that has no aspect.",
    )
    op.create_table(
        "detector_trials",
        _primary("corpus_key", Integer),
        _primary("grain", _Name),
        _primary("member", _Name),
        _required("reviews", BigInteger),
        _required("first_lexicon_version", Integer),
        comment="How many reviews of each corpus and product the detectors have seen.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "alerts",
        _primary("alert_id", _Name),
        _required("corpus_key", Integer),
        _required("kind", Text),
        Column("product_id", _Name),
        _required("at", BigInteger),
        _required("alert", Text),
        Index("alerts_by_time", "at", "alert_id"),
    )
    op.create_table(
        "alert_reviews",
        _primary("review_id", _Name),
        _primary("alert_id", _Name),
        comment="The reviews that each alert cites.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "webhook_deliveries",
        _primary("alert_id", _Name),
        _required("raised_at", BigInteger),
        _required("due_at", BigInteger),
        Column("deadline", BigInteger),
        _required("failures", Integer),
        comment="Alerts that the webhook has yet to accept.",
    )
    op.create_table(
        "dead_letters",
        _primary("letter_id", _Name),
        _required("kept_at", BigInteger),
        _required("letter", LargeBinary),
        comment="Kafka records that could not be used.",
    )
    op.create_table(
        "consumer_positions",
        _primary("topic", _Name),
        _primary("partition", Integer),
        _required("next_offset", BigInteger),
        _required("received_at", BigInteger),
        comment="How far each partition has been stored, and the latest time of arrival in it.",
    )
    op.create_table(
        "destinations",
        _primary("name", _Name),
        Column("relay", Text),
        _required("leased_until", BigInteger),
        comment="The places that the outbox is sent to, and who is sending to each.",
    )
    op.create_table(
        "outbox",
        Column("key", _Key, primary_key=True),
        _required("destination", _Name),
        _required("kind", Text),
        _required("subject", Text),
        Column("origin", Text),
        Index("outbox_by_destination", "destination", "key"),
        comment="What has changed and is yet to be sent. Its value is read when it is sent.",
    )


def _primary(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)
