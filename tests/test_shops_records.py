"""Records in a shop's own shape, as a worker or the server reads them."""

import json
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from hypothesis import given
from hypothesis import strategies as st
from shop_records import CHANGE, KEY, ROW, change, stand_in_registry, with_schema
from web.web_server import ok, served

from aspectstream.models.errors import UnavailableError, UserError
from aspectstream.processors.dead_letters import DeadLetter
from aspectstream.processors.decoding import BadRecord
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.admit import Submission
from aspectstream.streams.files.authors import authors_of_letter
from aspectstream.streams.files.options import RecordOptions
from aspectstream.streams.kafka.input_topic import InputDecoder
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.settings import Settings

SENT = {"id": 42, "sku": "k1", "body": "Leaks.", "rating": 2, "customer_id": 7}
READ = Review(
    review_id="42", product_id="k1", text="Leaks.", rating=2, user_id="7", category="general"
)
GONE = Review(review_id="42", category="general", deleted=True)
MARCH = datetime(2025, 3, 21, tzinfo=UTC)


def letter(value, key=None):
    value, key = (json.dumps(it).encode() if isinstance(it, dict) else it for it in (value, key))
    about = {"source": "reviews/0", "position": 9, "reason": "", "time": 1}
    return DeadLetter(original=value or b"", key=key, is_tombstone=value is None, **about)


def reader(registry=None, **options):
    inbox = InputDecoder(Settings(schema_registry=registry), RecordOptions(**options))
    return lambda *record: inbox.submission_in(inbox.as_json(letter(*record))).review


read = reader()


def cloud_event(kind, **parts):
    return {"specversion": "1.0", "id": "e9", "source": "/shop", "type": f"shop.{kind}", **parts}


@pytest.mark.parametrize(
    "record",
    [
        SENT,
        with_schema(SENT),
        change("c", after=SENT),
        change("u", SENT | {"body": "Fine."}, SENT),
        change("u", SENT, SENT | {"body": "__debezium_unavailable_value"}),
        with_schema(change("r", after=json.dumps(SENT))),
        SENT | {"__deleted": "false", "__op": "u", "__source_ts_ms": 1742549400000},
        cloud_event("review.created", data=SENT),
        cloud_event("review.created", data_base64=b64encode(json.dumps(SENT).encode()).decode()),
        cloud_event("x", iodebeziumop="c", data=with_schema({"before": None, "after": SENT})),
    ],
)
def test_the_same_row_in_any_envelope(record):
    assert read(record) == read(record, {"id": 42}) == READ


@pytest.mark.parametrize(
    "key",
    [
        *(b"42", b'"42"', (42).to_bytes(8), (42).to_bytes(4), b"Struct{id=42}"),
        *({"review_id": "42"}, {"id": 42}, with_schema({"id": 42}), {"pk": 42}),
        {"id": '{"$oid": "42"}'},
        {"id": 42, "__dbz__physicalTableIdentifier": "shop.reviews"},
    ],
)
def test_a_tombstone_deletes_what_its_key_stored(key):
    assert read(None, key) == GONE
    assert read(SENT, key) == READ


@pytest.mark.parametrize(
    "record",
    [
        change("d", {"id": 42, "sku": "", "body": "", "rating": 0, "customer_id": 0}),
        {"id": 42, "sku": None, "body": None, "rating": 0, "__deleted": "true"},
        SENT | {"deleted_at": "2025-03-21 10:00:00"},
        SENT | {"moderation_status": "REJECTED"},
        cloud_event("review.deleted.v1", data={"id": 42}),
        cloud_event("ReviewDeleted", subject="42"),
    ],
)
def test_each_kind_of_deletion(record):
    assert read(record) == GONE


@pytest.mark.parametrize(
    ("row", "key"),
    [
        ({"id": 5, "review_id": "a", "body": "Good"}, {"id": 5}),
        ({"id": 5, "review_uuid": "a", "body": "Good"}, (5).to_bytes(8)),
        ({"shop_id": 1, "id": 5, "body": "Good"}, {"shop_id": 1, "id": 5}),
        ({"sku": "k1", "customer_id": 7, "body": "Good"}, {"sku": "k1", "customer_id": 7}),
    ],
)
def test_a_table_s_key_gives_a_row_and_its_deletion_one_id(row, key):
    ids = {read(each, key).review_id for each in (row, change("d"), None)}
    assert len(ids) == 1


@pytest.mark.parametrize("key", [b"k1", {"sku": "k1"}, (7).to_bytes(8), {"tenant": "uk"}])
def test_a_key_that_rows_share_is_not_their_id(key):
    assert read(SENT, key) == READ


@pytest.mark.parametrize(
    ("record", "key", "cause"),
    [
        (None, {"product_id": "k1"}, "needs a review_id"),
        (SENT | dict.fromkeys(map(str, range(1000)), 1), None, "1,000 fields"),
        (change("t"), None, "truncated"),
        (change("u", None, SENT | {"body": "__debezium_unavailable_value"}), None, "REPLICA"),
        ({"stars": "many", "body": "Good"}, None, "rating 'many'"),
        (
            {
                "a": "It boils very quickly, and quietly.",
                "b": "The lid, though, leaks a great deal.",
            },
            None,
            "--column",
        ),
        (b"\0\0\0\0\1\2x", None, "--schema-registry"),
        (None, b"\0\0\0\0\1\x54", "key.*--schema-registry"),
    ],
)
def test_what_cannot_be_read_says_why(record, key, cause):
    with pytest.raises(BadRecord, match=cause):
        read(record, key)


def test_connect_s_decimals_and_dates():
    decimal = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "1"}}
    after = {"field": "after", "type": "struct", "fields": [{"field": "rating", **decimal}]}
    row = SENT | {"rating": "LQ==", "review_date": 20168}
    review = read(with_schema(change("c", after=row), [after]))
    assert (review.rating, review.created_at) == (4.5, MARCH)
    review = read(SENT | {"rating": {"scale": 1, "value": "LQ=="}, "created": 1742515200000000})
    assert (review.rating, review.created_at) == (4.5, MARCH)


def test_columns_can_be_named_and_our_own_events_still_pass():
    read = reader(column=["text=a.b", "user_id=who", "review_id=ref"], rating_scale=10)
    review = read({"ref": 42, "id": 1, "a": {"b": "Leaks."}, "who": "Ann", "stars": 4}, {"id": 1})
    assert (review.review_id, review.text, review.user_id, review.rating) == (
        "42",
        "Leaks.",
        "Ann",
        2,
    )
    assert read(None, {"ref": 42}) == read({"review_id": "42", "deleted": True}) == GONE
    assert read({"text": "Good"}).text == "Good"


def test_a_vague_name_needs_a_value_that_fits():
    review = read({"text": "Good", "score": 0.93, "time": "morning", "helpful": True, "likes": 3})
    assert (review.rating, review.created_at, review.helpful_votes) == (None, None, 3)
    assert review.extra == {"score": 0.93, "time": "morning", "helpful": True}
    assert read({"text": "Good", "score": 1}).rating == 1


VALUES = st.none() | st.integers(-1, 6) | st.sampled_from(["", "ann_b", "Ann", "2025-03-21", "d"])
NAMES = st.sampled_from(
    [*SENT, "score", "date", "username", "pros", "review", "op", "after", "payload", "schema"]
)
RECORDS = st.dictionaries(NAMES, VALUES | st.dictionaries(NAMES, VALUES))


@given(st.lists(RECORDS, max_size=8))
def test_what_a_record_means_never_depends_on_those_before_it(records):
    def outcomes(read):
        for record in records:
            with suppress(BadRecord):
                yield read(record)

    assert list(outcomes(read)) == list(outcomes(lambda record: reader()(record)))


@pytest.fixture
def registry():
    with stand_in_registry() as server:
        yield server


def test_avro_from_confluent_s_serialiser(registry):
    value, key = registry.avro(CHANGE), registry.avro(KEY, MessageField.KEY)
    read = reader(registry.url)
    for number in (42, 100_000):  # The second's key is eight bytes, as a long integer is.
        row = SENT | {"id": number}
        assert read(value(change("c", after=row)), key({"id": number})).text == "Leaks."
        assert read(None, key({"id": number})).review_id == str(number)
    assert read(None, (2**40 + 5).to_bytes(8)).review_id == str(2**40 + 5)
    asked = registry.asked
    assert read(value(change("d", SENT)), key({"id": 42})) == GONE and registry.asked == asked


def test_avro_s_logical_types_and_references(registry):
    fields = {
        "body": "string",
        "rating": {"type": "bytes", "logicalType": "decimal", "precision": 2, "scale": 1},
        "created_at": {"type": "long", "logicalType": "timestamp-millis"},
        "review": "Key",
    }
    schema = {"type": "record", "name": "R"}
    schema["fields"] = [{"name": name, "type": kind} for name, kind in fields.items()]
    registry.client().register_schema("a/key", Schema(json.dumps(KEY), "AVRO"))
    value = registry.avro(Schema(json.dumps(schema), "AVRO", [SchemaReference("Key", "a/key", 1)]))
    row = {"body": "Good", "rating": Decimal("4.5"), "created_at": MARCH, "review": {"id": 42}}
    review = reader(registry.url)(value(row))
    assert (review.review_id, review.rating, review.created_at) == ("42", 4.5, MARCH)


def test_json_schema_from_confluent_s_serialiser(registry):
    serialise = JSONSerializer('{"title": "Review", "type": "object"}', registry.client())
    framed = serialise(SENT, SerializationContext("reviews", MessageField.VALUE))
    assert framed[0] == 0 and reader(registry.url)(framed) == READ


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"schemaType": "PROTOBUF", "schema": "message R {}"}, "Protobuf, which is not read"),
        ({"schema": json.dumps(ROW)}, "does not fit"),
        ({"schema": '"boolean"'}, "longer than its"),
        ({"schema": '{"type": "what"}'}, "cannot be used"),
        ({"schema": '{"type": "array", "items": "null"}'}, "list of nothing"),
        (
            {"schema": json.dumps(KEY | {"fields": [{"name": "a", "type": ["null", "Key"]}]})},
            "itself",
        ),
        (None, "has no schema 1"),
    ],
)
def test_framed_records_that_are_refused(registry, schema, cause):
    registry.schemas += [schema] if schema else []
    with pytest.raises(BadRecord, match=cause):
        reader(registry.url)(b"\0\0\0\0\1" + b"\xfe" * 8 + b"\x01")


@pytest.mark.parametrize("failure", ["hang up", 503, 429])
def test_a_registry_that_is_away_is_no_fault_of_the_record(registry, failure):
    framed, read = registry.avro(ROW)(SENT), reader(registry.url)
    registry.failure = failure
    with pytest.raises(UnavailableError):
        read(framed)
    registry.failure = None
    assert read(framed) == READ


def test_a_wrong_login_or_address_is_no_fault_of_the_record_either():
    with stand_in_registry("key:s@cret") as registry:
        framed, right = registry.avro(ROW)(SENT), registry.url.replace("//", "//key:s%40cret@")
        assert reader(right)(framed) == READ
        for url in (right.replace("s%40", "wrong-se"), f"{right}/elsewhere"):
            with pytest.raises(UserError) as error:
                reader(url)(framed)
            assert type(error.value) is UserError and "cret@" not in str(error.value)
    with pytest.raises(UserError, match="https"):
        reader("http://key:secret@registry.invalid")


def test_erasure_finds_the_dead_letter_of_an_avro_record(registry):
    inbox = InputDecoder(Settings(schema_registry=registry.url), RecordOptions())
    framed = registry.avro(CHANGE)(change("c", after=SENT | {"rating": 11}))
    assert authors_of_letter(inbox.as_json(letter(framed))) == {"7"}


def test_posts_in_a_shop_s_shape(tmp_path):
    row = {"id": 42, "sku": "k1", "said": "The lid leaks.", "rating": 2, "customer_id": 7}
    with served("serve", "--column", "text=said", cwd=tmp_path) as server, server.client() as api:
        events = [cloud_event("review.created", data=row), row | {"id": 43}, row | {"id": 44}]
        assert ok(api.post("/v1/reviews", json=events))["review_ids"] == ["42", "43", "44"]
        stored = ok(api.get("/v1/reviews/42"))
        assert (stored["text"], stored["product_id"]) == ("The lid leaks.", "k1")
        assert ok(api.post("/v1/tag", json=row))["mentions"]
        ok(api.delete("/v1/reviews/43"))
        assert ok(api.delete("/v1/users/7"))["reviews"] == 2


def test_the_category_settles_the_language_of_short_reviews(any_database):
    def languages(category, *texts):
        reviews = [
            Review(review_id=f"{category}{texts}{at}", category=category, text=text, rating=5)
            for at, text in enumerate(texts)
        ]
        return [each.language for each in pipeline.ingest(list(map(Submission, reviews))).changed]

    pipeline = Pipeline(any_database, Settings())
    assert languages("casa", None, None, None) == ["en"] * 3
    assert languages("casa", "O produto chegou quebrado e ninguém respondeu.") == ["pt"]
    assert languages("Casa", None, "Top", "Very good kettle") == ["pt", "pt", "en"]
    assert languages("neu", "Die Lieferung war sehr schnell.", None) == ["de", "de"]
    assert languages("home", "The lid is very good.", None) == ["en", "en"]
