"""Format 2: real tables, the index of words, and the views for BI tools."""

from alembic import op

revision = "2"
down_revision = None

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
    from aspectstream.processors.database.schema import metadata

    metadata.create_all(op.get_bind())
