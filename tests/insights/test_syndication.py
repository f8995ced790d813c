"""One person's review on many products. `test_totals.py` checks the counts under every filter."""

import random
from datetime import timedelta

import pytest
from alembic import command
from ingesting import ask, corpus_of, deletion, put
from msgspec.structs import replace
from shop import MONDAY, publish, record, review, stream
from sqlalchemy import MetaData, select

from aspectstream.processors import syndication
from aspectstream.processors.alerts.detection import detect_in_history
from aspectstream.processors.database import bulk, migrations, schema
from aspectstream.processors.queries.alerts import all_alerts
from aspectstream.processors.queries.aspects import category_view, product_view
from aspectstream.processors.queries.drivers import star_drivers
from aspectstream.processors.retraining.sample import sample_stored
from aspectstream.processors.users.erasure import erase
from aspectstream.streams.runtime.state import connect

LONG = "We took it to the lakes for a week, and it rained on most of the days."
USUAL = {"+poles": 0.4, "-zip": 0.01, "-price": 0.05, "=bag": 0.05}
COUNTED = schema.stored_reviews, schema.review_totals, schema.verdict_totals


def on_variants(reviews, variants="abcd"):
    signed = [replace(each, user_id=each.user_id or each.review_id) for each in reviews]
    return [
        replace(each, review_id=f"{each.review_id}{variant}", product_id=variant)
        for each in signed
        for variant in variants
    ]


def rows_of(database, tables):
    with database.read() as db:
        return [db.execute(select(table).order_by(*table.primary_key)).all() for table in tables]


@pytest.mark.parametrize(
    ("both", "second", "counted"),
    [
        ({"user_id": "ann"}, {}, 1),
        ({"user_id": "ann"}, {"user_id": "bob"}, 2),
        ({"user_id": "ann"}, {"created_at": MONDAY + timedelta(9)}, 2),
        ({"user_id": "ann"}, {"product_id": "dome"}, 2),
        ({"user_id": "ann"}, {"rating": 2}, 2),
        ({}, {}, 2),
        ({"aside": LONG}, {}, 1),
        ({"aside": LONG}, {"title": "Wet"}, 2),
        ({"aside": LONG, "user_id": "ann"}, {"user_id": "bob"}, 2),
        ({"aside": LONG, "user_id": "ann"}, {"title": "Wet", "created_at": None}, 1),
    ],
)
def test_what_is_a_copy(database, both, second, counted):
    first = review(0, "+poles", **both)
    record(database, [first, replace(first, review_id="2", **{"product_id": "tunnel"} | second)])
    assert ask(database, category_view).reviews == counted


def test_a_copy_takes_over_from_an_original_that_is_edited_or_deleted(tents):
    def complaints(view=category_view, **wanted):
        return sum(each.negative for each in ask(tents, view, **wanted).aspects)

    sent = on_variants([review(0, "-zip", user_id="ann")])
    put(tents, [*sent, review(1, "+zip")])
    assert [complaints(product_view, product=at) for at in "abcd"] == [1] * 4
    assert complaints() == complaints(product=["c", "d"]) == 1
    put(tents, [deletion(sent[0].review_id)])
    assert complaints() == 1
    put(tents, [replace(sent[1], text="The price is bad.")])
    assert complaints() == 2
    with tents.read() as db:
        assert db.exec_driver_sql("SELECT * FROM syndicated_copies").all() == [("r00000d", "d")]
    erase(tents, "ann", lambda letter: set())
    assert (complaints(), ask(tents, category_view).reviews) == (0, 1)


def test_copies_in_any_order_change_nothing_for_the_category(open_database):
    rng = random.Random(0)
    written = [
        replace(each, rating=rng.randint(1, 5), text=f"{each.text} {LONG}", user_id=each.review_id)
        for each in stream((120, USUAL | {"-zip": 0.3}))
    ]
    repeated = [*written, *on_variants(written[::3])]
    publish(plain := open_database())
    publish(syndicated := open_database())
    record(plain, written)
    record(syndicated, rng.sample(repeated, len(repeated)), size=23)
    copies = len(repeated) - len(written)
    assert ask(syndicated, category_view) == replace(ask(plain, category_view), copies=copies)
    assert ask(syndicated, star_drivers) == ask(plain, star_drivers)
    with plain.read() as db, syndicated.read() as other:
        corpus = corpus_of(plain, "tents")
        assert len(sample_stored(other, corpus)) == len(sample_stored(db, corpus))


@pytest.mark.parametrize("live", [True, False])
def test_a_defect_on_every_variant_raises_one_alert(tents, live):
    rng, reviews = random.Random(0), []
    for each in stream((300, USUAL), (60, USUAL | {"-zip": 0.4})):
        reviews += on_variants([each], rng.sample("abcd", 4))
    record(tents, reviews, live=live, size=50)
    detect_in_history(tents)
    [alert] = ask(tents, all_alerts)
    assert (alert.kind, alert.aspect) == ("complaint", "fabric")


@pytest.mark.parametrize("size", [1, 500])
def test_one_review_on_twenty_variants_is_no_new_term(tents, size):
    record(tents, stream((400, USUAL)), live=True)
    # Each copy is earlier than the one before, and so takes its place.
    variants = [f"v{number:02}" for number in range(20, 0, -1)]
    record(tents, on_variants([review(400, "-glue")], variants), live=True, size=size)
    assert ask(tents, all_alerts) == []
    record(tents, stream((20, {"-glue": 1}), start=401), live=True)
    assert [alert.term for alert in ask(tents, all_alerts)] == ["glue"]


def test_the_migration_finds_the_copies_among_stored_reviews(
    new_settings, open_database, monkeypatch
):
    written = stream((40, USUAL | {"-zip": 0.5, "-glue": 0.2}), rating=4.5)
    later = review(900, "-pegs", aside=LONG, user_id="ann")
    sent = [*on_variants(written[::2]), *written[1::2], later]
    sent.append(replace(later, review_id="earlier", product_id="z", created_at=MONDAY))
    publish(current := open_database())
    record(current, sent)

    upgrade, settings = command.upgrade, new_settings()
    with monkeypatch.context() as format_2:
        format_2.setattr(syndication, "signature_of", lambda *_: None)
        publish(unsigned := open_database())
        record(unsigned, sent)
        format_2.setattr(command, "upgrade", lambda config, _: upgrade(config, "2"))
        format_2.setattr(migrations, "FORMAT", 2)
        with connect(settings, create=True) as old, old.write() as db, unsigned.read() as source:
            tables = MetaData()
            tables.reflect(db, only=lambda name, _: name in schema.metadata.tables)
            for table in tables.sorted_tables:
                db.execute(table.delete())
                bulk.insert(db, table, list(map(tuple, source.execute(select(table)))))

    with connect(settings) as migrated:
        (found, *totals), (expected, *recounted) = (
            rows_of(at, COUNTED) for at in (migrated, current)
        )
    assert totals == recounted
    assert [row[-2:] for row in found] == [row[-2:] for row in expected]
    assert sum(row.is_copy for row in found) > 30
