"""Transactions, the schema and the views, on both engines."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from ingesting import ask, by_tagger, deletion, lexicon_of, publish, put, stored, text_saying
from msgspec.structs import replace
from servers import free_port
from sqlalchemy import event, inspect

from aspectstream.models.errors import UnavailableError, UserError
from aspectstream.processors.database import migrations, properties
from aspectstream.processors.database.engine import Database
from aspectstream.processors.database.schema import metadata
from aspectstream.processors.decoding import review_from
from aspectstream.processors.events import Review
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.streams.runtime.state import SQLITE_FILE, connect
from aspectstream.streams.settings import Settings

AWKWARD = ["'; DROP TABLE corpora; --", '"', "*", "\\", "\\N", "{a,b}", "007", "7", "é", "😀", "%s"]
AWKWARD += ["NULL", "null", "?", ":a", "\uffff", "Z"]


def review(name, said="+zip", **fields):
    defaults = {"review_id": str(name), "category": "bags", "text": text_saying(said)}
    return Review(**defaults | fields)


def value_in(database, name):
    with database.read() as db:
        return properties.get(db, name)


def unprepared(settings):
    settings.state.mkdir()
    return Database(settings.database or settings.state / SQLITE_FILE)


def test_awkward_values_come_back_exactly_and_in_code_point_order(any_database):
    fields = ("review_id", "product_id", "user_id", "category", "region", "product_name")
    sent = [
        Review(
            **dict.fromkeys(fields, name), text=f"{name}\t\r\n\x1f", extra={name: [name, 10**30]}
        )
        for name in AWKWARD
        if name != "null"
    ]
    put(any_database, [replace(each, text="At first.") for each in sent])
    put(any_database, sent)
    found = stored(any_database)
    assert list(found) == sorted(each.review_id for each in sent)
    for each in sent:
        name, same = each.review_id, (*fields, "text", "extra")
        assert [getattr(found[name], at) for at in same] == [getattr(each, at) for at in same]
        wanted = {"category": name, "product": name, "where": {name: name, "region": name}}
        assert list(stored(any_database, **wanted)) == [name]


def test_a_transaction_that_fails_changes_nothing(any_database):
    with pytest.raises(KeyboardInterrupt), any_database.write() as db:
        properties.put(db, "n", 1)
        assert properties.get(db, "n") == 1
        raise KeyboardInterrupt
    assert value_in(any_database, "n") is None


def test_a_reader_keeps_its_snapshot_and_holds_up_no_writer(any_database):
    with any_database.read() as reader:
        assert properties.get(reader, "n") is None
        with any_database.write() as db:
            properties.put(db, "n", 1)
            assert value_in(any_database, "n") is None
        assert properties.get(reader, "n") is None
    assert value_in(any_database, "n") == 1


def test_rival_writers_lose_no_update(new_settings):
    settings, together = new_settings(), threading.Barrier(4)

    def count(_):
        together.wait()
        with connect(settings, create=True) as own:
            for _ in range(25):
                with own.write() as db:
                    properties.put(db, "n", number := properties.get(db, "n", 0) + 1)
                yield number

    with ThreadPoolExecutor(4) as pool:
        taken = [number for own in pool.map(list, map(count, range(4))) for number in own]
    assert sorted(taken) == list(range(1, 101))


def test_rival_writers_of_the_same_reviews_count_each_once(any_database):
    publish(any_database, lexicon_of("bags", {"a1": ["zip"]}))
    batches = [[review(n, f"{side}zip") for n in range(20)] for side in "+-=" * 4]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda batch: put(any_database, batch), batches))
    [row] = ask(any_database, all_aspects)
    assert sorted([row.positive, row.neutral, row.negative]) == [0, 0, 20]


def test_a_database_from_a_newer_release_is_refused_untouched(new_settings):
    settings, newer = new_settings(), migrations.FORMAT + 1
    with connect(settings, create=True) as database:
        with database.write() as db:
            db.exec_driver_sql(f"UPDATE {migrations.VERSION_TABLE} SET version_num = '{newer}'")
            if database.path:
                db.exec_driver_sql(f"PRAGMA user_version = {newer}")
        database.close()
        before = database.path and database.path.read_bytes()
        with pytest.raises(UserError, match="newer aspectstream"):
            connect(settings, create=True)
        assert before == (database.path and database.path.read_bytes())
        with database.read() as db:
            assert migrations.stored_format(db) == newer


def test_a_database_with_someone_elses_table_of_one_of_our_names_is_refused(new_settings):
    with unprepared(settings := new_settings()) as database:
        with database.write() as db:
            db.exec_driver_sql("CREATE TABLE reviews AS SELECT 7 AS stars")
        with pytest.raises(UserError, match="table reviews, which is not ours"):
            connect(settings, create=True)
        with database.read() as db:
            assert inspect(db).get_table_names() == ["reviews"]
            assert db.exec_driver_sql("SELECT stars FROM reviews").all() == [(7,)]


def test_reading_creates_nothing(new_settings):
    with pytest.raises(UserError, match="There is no state"):
        connect(settings := new_settings())
    with unprepared(settings) as database, database.read() as db:
        assert inspect(db).get_table_names() == []


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / SQLITE_FILE).write_bytes(b"not a database, whatever its name" * 100)
    with pytest.raises(UserError, match=r"state\.sqlite: file is not a database"):
        connect(Settings(tmp_path))


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://shop:s3cret@127.0.0.1:{port}/reviews",
        "postgresql://127.0.0.1:{port}/reviews?password=s3cret",
        "postgresql://shop:a@s3cret@127.0.0.1:{port}/reviews",
        "postgresql://shop:s3cret/a@127.0.0.1:{port}/reviews",
        "postgresql://shop:s3cret%zz@127.0.0.1:{port}/reviews",
        "postgresql://shop:s3cret@127.0.0.1:{port}/reviews?colour=red",
        "mysql://shop:s3cret@127.0.0.1:{port}/reviews",
    ],
)
def test_no_error_shows_the_password(url):
    settings = Settings(database=url.format(port=free_port()))
    with pytest.raises(UserError, match=r"PostgreSQL|--database must be") as refusal:
        connect(settings)
    assert "s3cret" not in f"{refusal.value} {settings}"


def test_a_full_disk_is_an_outage_that_loses_nothing_stored(database):
    def no_more_pages(connection: sqlite3.Connection, _):
        connection.execute("PRAGMA max_page_count = 1")

    put(database, [review("kept")])
    database.close()
    event.listen(database._engine, "connect", no_more_pages)
    with pytest.raises(UnavailableError, match="disk is full"):
        put(database, map(review, range(500)))
    with pytest.raises(UnavailableError):
        database.check()
    assert list(stored(database)) == ["kept"]

    with closing(Database(database.path)) as with_room:
        with_room.check()
        put(with_room, map(review, range(500)))
    assert len(stored(database)) == 501


def test_the_migrations_make_the_tables_that_the_code_declares(any_database):
    def is_declared(name, kind, _):
        return kind != "table" or not name.startswith("review_words")

    options = {"version_table": migrations.VERSION_TABLE, "include_name": is_declared}
    with any_database.read() as db:
        assert compare_metadata(MigrationContext.configure(db, opts=options), metadata) == []
        assert migrations.stored_format(db) == migrations.FORMAT


def rows_in(database, view):
    """SQLite has no types for times, truth or JSON, so its values are read as PostgreSQL's are."""
    with database.read() as db:
        rows = [dict(row) for row in db.exec_driver_sql(f"SELECT * FROM {view}").mappings()]
    for row in rows if database.path else ():
        for name in row.keys() & {"created_at", "updated_at"}:
            row[name] = row[name] and datetime.fromisoformat(row[name]).replace(tzinfo=UTC)
        if row.get("extra"):
            row["extra"] = json.loads(row["extra"])
    return rows


def test_the_views_agree_with_the_exports(any_database, demo_reviews):
    rows = map(json.loads, demo_reviews.read_text("utf-8").splitlines()[::3])
    sent = [review_from(row, "") for row in rows]
    extra = {"size": {"uk": 8.5}, "note": "é\\u0000"}
    sent += [review("x", "-zip", category="Headphones", extra=extra, updated_at=sent[0].created_at)]
    put(any_database, [*sent, deletion(sent[1].review_id)], by_tagger, from_file=True)
    aspects = {"a1": ["sound", "bass"], "a2": ["battery"], "a3": ["comfort", "fit", "zip"]}
    publish(any_database, lexicon_of("headphones", aspects, sub_aspects=True))
    exported = stored(any_database)

    listed = rows_in(any_database, "reviews")
    assert sorted(row["review_id"] for row in listed) == sorted(exported)
    for row in listed:
        assert row == {name: getattr(exported[row["review_id"]], name) for name in row}

    mentions = {
        (each.review_id, m.field, m.start, m.end): m
        for each in exported.values()
        for m in each.mentions
    }
    listed = rows_in(any_database, "mentions")
    assert len(listed) == len(mentions) > 300
    for row in listed:
        review_id, ends = row["review_id"], (row.pop("start_offset"), row.pop("end_offset"))
        mention, whole = mentions[review_id, row["field"], *ends], exported[review_id]
        assert row == {at: getattr(mention if hasattr(mention, at) else whole, at) for at in row}

    listed = rows_in(any_database, "verdicts")
    assert sum(row["mentions"] for row in listed) == sum(bool(m.aspect) for m in mentions.values())
    assert sorted(str((r["product_id"], r["aspect"], r["polarity"])) for r in listed) == sorted(
        str((row.product_id, row.aspect, side))
        for row in ask(any_database, all_aspects)
        for side in ("positive", "neutral", "negative")
        for _ in range(getattr(row, side))
    )
