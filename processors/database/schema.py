"""The tables. A change here needs a revision in `migrations/versions`, which also holds the views.

A `key` is a number of our own, and an `id` is a name that came from outside. Times are microseconds
since 1970. Writers take turns and keep the tables consistent, so there are no foreign keys.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
)
from sqlalchemy.types import TypeEngine

metadata = MetaData()

# SQLite stores a table by its key only if the type is spelt INTEGER.
_Key = BigInteger().with_variant(Integer(), "sqlite")
# Both engines then sort names by code point, whatever the server's locale.
_Name = Text().with_variant(Text(collation="C"), "postgresql")
_Type = TypeEngine[Any] | type[TypeEngine[Any]]


def _primary(name: str, kind: _Type) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: _Type) -> Column[Any]:
    return Column(name, kind, nullable=False)


properties = Table(
    "properties",
    metadata,
    _primary("name", _Name),
    _required("value", LargeBinary),
    comment="Facts about the database itself, as JSON.",
)

corpora = Table(
    "corpora",
    metadata,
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

lexicons = Table(
    "lexicons",
    metadata,
    _primary("corpus_key", Integer),
    _primary("version", Integer),
    _required("lexicon", LargeBinary),
)

lexicon_history = Table(
    "lexicon_history",
    metadata,
    _primary("corpus_key", Integer),
    _primary("number", Integer),
    _required("at", BigInteger),
    Column("version", Integer),
    _required("cause", Text),
    _required("reason", Text),
    _required("reviews", BigInteger),
    comment="Each version that was published, and the latest candidates that were not.",
)

aspects = Table(
    "aspects",
    metadata,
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

stored_reviews = Table(
    "stored_reviews",
    metadata,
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
    Column("signature", BigInteger),
    _required("is_copy", Boolean),
    Index("stored_reviews_by_id", "review_id", unique=True),
    Index("stored_reviews_by_corpus", "corpus_key", "sorted_at", "review_id"),
    Index("stored_reviews_by_product", "product_id", "sorted_at"),
    Index("stored_reviews_by_user", "user_id"),
    Index("stored_reviews_by_signature", "signature"),
    comment="What reviews are filtered and ordered by. It is narrow, so that a scan is quick.",
)

review_contents = Table(
    "review_contents",
    metadata,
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

review_tags = Table(
    "review_tags",
    metadata,
    _primary("review_key", _Key),
    _required("polarity", Text),
    Column("refined_rating", Double),
    _required("corrections", Integer),
    _required("mentions", Text),
    comment="What the lexicon, the weights and any corrections make of the tagger's findings.",
)

whole_reviews = stored_reviews.join(
    review_contents, review_contents.c.review_key == stored_reviews.c.key
).join(review_tags, review_tags.c.review_key == stored_reviews.c.key)
"""The three tables that each have one row for every review, joined."""

stored_verdicts = Table(
    "stored_verdicts",
    metadata,
    _primary("review_key", _Key),
    _primary("aspect_key", Integer),
    _required("sign", SmallInteger),
    _required("score", SmallInteger),
    _required("mentions", Integer),
    sqlite_with_rowid=False,
    comment="What one review says of one aspect or sub-aspect. A score is in hundredths.",
)

packed_verdicts = Table(
    "packed_verdicts",
    metadata,
    _primary("review_key", _Key),
    _required("verdicts", Text),
    comment="Each review's verdicts again, as one value, so that a count reads few rows.",
)

verdict_totals = Table(
    "verdict_totals",
    metadata,
    _primary("corpus_key", Integer),
    _primary("grain", _Name),
    _primary("member", _Name),
    _primary("aspect_key", Integer),
    _required("positive", BigInteger),
    _required("neutral", BigInteger),
    _required("negative", BigInteger),
    _required("score", BigInteger),
    sqlite_with_rowid=False,
    comment="Verdicts summed for each corpus, and for each of its products and weeks.",
)

review_totals = Table(
    "review_totals",
    metadata,
    _primary("corpus_key", Integer),
    _primary("grain", _Name),
    _primary("member", _Name),
    _required("reviews", BigInteger),
    _required("rated", BigInteger),
    _required("microstars", BigInteger),
    _required("explicit_mentions", BigInteger),
    _required("placed_mentions", BigInteger),
    _required("copies", BigInteger),
    sqlite_with_rowid=False,
    comment="Reviews summed for each corpus, and for each of its products.",
)

clause_vectors = Table(
    "clause_vectors",
    metadata,
    _primary("review_key", _Key),
    _primary("digest", BigInteger),
    _required("vector", LargeBinary),
    comment="What the encoder made of a review's clauses. They can always be made again.",
)

clause_groups = Table(
    "clause_groups",
    metadata,
    _primary("digest", BigInteger),
    _required("made_at", BigInteger),
    _required("size", BigInteger),
    _required("groups", LargeBinary),
    comment="How the latest sets of clauses were grouped. It holds none of their words.",
)

deletions = Table(
    "deletions",
    metadata,
    _primary("review_id", _Name),
    _required("category", _Name),
    _required("language", _Name),
    Column("created_at", BigInteger),
    _required("received_at", BigInteger),
    _required("position", BigInteger),
    Column("latest_update", BigInteger),
    _required("by_file", Boolean),
    sqlite_with_rowid=False,
    comment="Keeps a deleted review's place among its versions, and none of its words.",
)

erased_users = Table(
    "erased_users",
    metadata,
    _primary("digest", _Name),
    sqlite_with_rowid=False,
    comment="A keyed hash of each erased user's id.",
)

imports = Table(
    "imports",
    metadata,
    _primary("content", _Name),
    _required("fingerprint", Text),
    _required("received_at", BigInteger),
    _required("first_ids", Text),
    comment="How each file's content was last read, and since when.",
)

corrections = Table(
    "corrections",
    metadata,
    _primary("corpus_key", Integer),
    _primary("number", BigInteger),
    _required("review_key", _Key),
    _required("correction", LargeBinary),
    Index("corrections_by_review", "review_key"),
)

learners = Table(
    "learners",
    metadata,
    _primary("corpus_key", Integer),
    _required("changes", BigInteger),
    _required("changes_learnt", BigInteger),
    _required("reviews_counted", BigInteger),
    Column("progress", LargeBinary),
    Column("cooccurrence", LargeBinary),
    Column("published", LargeBinary),
    comment="Each corpus's online sentiment learner, and the weights that it last published.",
)

recommender = Table(
    "recommender",
    metadata,
    _primary("part", _Name),
    _required("value", LargeBinary),
    comment="The fitted recommenders, which can always be fitted again.",
)

untested_reviews = Table(
    "untested_reviews",
    metadata,
    _primary("corpus_key", Integer),
    _primary("created_at", BigInteger),
    _primary("review_id", _Name),
    _required("review_key", _Key),
    _required("live", Boolean),
    sqlite_with_rowid=False,
    comment="Reviews that the detectors have yet to see, in the order that they will.",
)

detectors = Table(
    "detectors",
    metadata,
    _primary("corpus_key", Integer),
    _primary("kind", _Name),
    _primary("member", _Name),
    _primary("aspect_id", _Name),
    _required("state", LargeBinary),
    comment="The sequential test of a product's aspect, or of a term that has no aspect.",
)

detector_trials = Table(
    "detector_trials",
    metadata,
    _primary("corpus_key", Integer),
    _primary("grain", _Name),
    _primary("member", _Name),
    _required("reviews", BigInteger),
    _required("first_lexicon_version", Integer),
    sqlite_with_rowid=False,
    comment="How many reviews of each corpus and product the detectors have seen.",
)

alerts = Table(
    "alerts",
    metadata,
    _primary("alert_id", _Name),
    _required("corpus_key", Integer),
    _required("kind", Text),
    Column("product_id", _Name),
    _required("at", BigInteger),
    _required("alert", Text),
    Index("alerts_by_time", "at", "alert_id"),
)

alert_reviews = Table(
    "alert_reviews",
    metadata,
    _primary("review_id", _Name),
    _primary("alert_id", _Name),
    Index("alert_reviews_by_alert", "alert_id"),
    sqlite_with_rowid=False,
    comment="The reviews that each alert cites.",
)

webhook_deliveries = Table(
    "webhook_deliveries",
    metadata,
    _primary("alert_id", _Name),
    _required("raised_at", BigInteger),
    _required("due_at", BigInteger),
    Column("deadline", BigInteger),
    _required("failures", Integer),
    comment="Alerts that the webhook has yet to accept.",
)

dead_letters = Table(
    "dead_letters",
    metadata,
    _primary("letter_id", _Name),
    _required("kept_at", BigInteger),
    _required("letter", LargeBinary),
    comment="Kafka records that could not be used.",
)

consumer_positions = Table(
    "consumer_positions",
    metadata,
    _primary("topic", _Name),
    _primary("partition", Integer),
    _required("next_offset", BigInteger),
    _required("received_at", BigInteger),
    comment="How far each partition has been stored, and the latest time of arrival in it.",
)

destinations = Table(
    "destinations",
    metadata,
    _primary("name", _Name),
    Column("relay", Text),
    _required("leased_until", BigInteger),
    comment="The places that the outbox is sent to, and who is sending to each.",
)

outbox = Table(
    "outbox",
    metadata,
    Column("key", _Key, primary_key=True),
    _required("destination", _Name),
    _required("kind", Text),
    _required("subject", Text),
    Column("origin", Text),
    Index("outbox_by_destination", "destination", "key"),
    comment="What has changed and is yet to be sent. Its value is read when it is sent.",
)
