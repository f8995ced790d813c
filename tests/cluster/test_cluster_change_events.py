"""A worker follows a shop's table on real Kafka. The events are written here, as Debezium would."""

import json
import random

import pytest
from confluent_kafka.serialization import MessageField
from rig import Site, until, write_lines
from shop_records import CHANGE, KEY, change, stand_in_registry, with_schema

from aspectstream.streams.files.options import RecordOptions
from aspectstream.streams.kafka.input_topic import InputDecoder
from aspectstream.streams.kafka.topics import Topic
from aspectstream.streams.runtime.pipeline import open_pipeline
from aspectstream.streams.worker.stages import ReviewStage

pytestmark = pytest.mark.cluster

TEXTS = [f"The {term} is {word}." for term in ("sound", "price") for word in ("superb", "awful")]


def changes(table, ids, rng):
    """Inserts, updates and deletes, each made in `table` too. A deleted id may come back."""
    for number in (rng.choice(ids) for _ in range(5 * len(ids))):
        before = table.get(number)
        if before and rng.random() < 0.35:
            del table[number]
            yield number, change("d", dict.fromkeys(before) | {"id": number})
            continue
        table[number] = {
            "id": number,
            "sku": f"k{rng.randrange(4)}",
            "body": rng.choice(TEXTS),
            "rating": rng.randint(1, 5),
            "customer_id": number + 1,
        }
        yield number, change("u" if before else "c", None, table[number])


def whole(number, event):
    key = json.dumps(with_schema({"id": number}))
    return [(key, with_schema(event)), *[(key, None)] * (event["op"] == "d")]


def flattened(number, event):
    row = event["after"] or event["before"]
    return [(json.dumps({"id": number}), row | {"__deleted": json.dumps(event["op"] == "d")})]


def by_long_integer(number, event):
    return [(number.to_bytes(8), event["after"])]


def test_a_table_s_inserts_updates_and_deletes_give_exact_totals(rig, make_lexicon, tmp_path):
    with stand_in_registry() as registry:
        value, key = registry.avro(CHANGE), registry.avro(KEY, MessageField.KEY)

        def avro(number, event):
            values = [value(event), *[None] * (event["op"] == "d")]
            return [(key({"id": number}), each) for each in values]

        table, rng, records = {}, random.Random(20), []
        for at, written in enumerate([whole, flattened, by_long_integer, avro], 1):
            made = changes(table, range(at * 10_000, at * 10_000 + 40), rng)
            records += [record for number, event in made for record in written(number, event)]
        lexicon = make_lexicon("amps")
        rig.run("lexicon", "publish", lexicon)
        keys, values = zip(*records, strict=True)
        rig.produce(values, keys)

        registry.failure = "hang up"
        worker = rig.start("worker", "--category", "amps", "--schema-registry", registry.url)
        until(lambda: registry.asked > 2 and worker.metric("retries_total"), "the worker to wait")
        assert rig.lag() and not rig.letters()
        registry.failure = None
        rig.settle()

    expected = Site(tmp_path / "table")
    expected.run("lexicon", "publish", lexicon)
    dump = write_lines(tmp_path / "table.jsonl", table.values())
    expected.run("run", dump, "--category", "amps")
    undated = {at: row | {"created_at": None} for at, row in rig.reviews().items()}
    assert undated == {at: row | {"created_at": None} for at, row in expected.reviews().items()}
    assert 80 < len(undated) == len(table) < 160 and not rig.letters()
    assert rig.export("aspects") == expected.export("aspects") != []

    rig.run("erase", table[max(table)]["customer_id"])
    assert rig.stored() == len(table) - 1
    worker.stop()


def test_dead_letters_wait_for_the_flags_that_they_need(rig):
    with stand_in_registry() as registry:
        value, key = registry.avro(CHANGE), registry.avro(KEY, MessageField.KEY)
        row = {"sku": "k", "body": TEXTS[0], "rating": 5, "customer_id": 1}
        inserts = [value(change("c", after=row | {"id": number})) for number in (1, 2)]
        theirs = {"who": "Ann Lee", "body": TEXTS[0], "rating": 11}
        rig.produce([*inserts, None, theirs], [*(key({"id": n}) for n in (1, 2, 1)), None])
        inbox = InputDecoder(rig.settings, RecordOptions(column=["user_id=who"]))
        with open_pipeline(rig.settings, create=True) as pipeline:
            ReviewStage(pipeline, inbox).process(rig.records(Topic.REVIEWS))
        assert len(rig.letters()) == 4
        rig.run("dead", "replay", "--schema-registry", registry.url)
    rig.run("erase", "Ann Lee")
    assert list(rig.reviews()) == ["2"] and not rig.letters()
