"""The stages and the relay, called directly, so that they can be made to fail at an exact point."""

import json
from datetime import datetime
from types import SimpleNamespace

import pytest
from rig import review
from servers import execute
from sqlalchemy import update

from aspectstream.models.errors import UnavailableError
from aspectstream.processors import outbox, positions
from aspectstream.processors.database.schema import destinations
from aspectstream.processors.outbox import Destination, Entry, Kind
from aspectstream.processors.positions import OvertakenError
from aspectstream.streams.files.options import RecordOptions
from aspectstream.streams.kafka.broker import Outgoing
from aspectstream.streams.kafka.input_topic import InputDecoder
from aspectstream.streams.kafka.topics import Topic
from aspectstream.streams.runtime import relay
from aspectstream.streams.runtime.pipeline import open_pipeline
from aspectstream.streams.worker import stages
from aspectstream.streams.worker.stages import ReviewStage

pytestmark = pytest.mark.cluster

ROWS = [review(f"r{n}", product_id="p") for n in range(9)]


@pytest.fixture
def pipeline(rig):
    with open_pipeline(rig.settings, create=True) as pipeline:
        yield pipeline


def process(rig, pipeline):
    ReviewStage(pipeline, InputDecoder(rig.settings, RecordOptions())).process(
        rig.records(Topic.REVIEWS)
    )


def test_a_review_with_no_date_takes_the_brokers_time(rig, pipeline):
    rig.produce([{"text": "No id, no date."}])
    process(rig, pipeline)

    [arrived], [row] = rig.records(Topic.REVIEWS), rig.export("reviews")
    assert datetime.fromisoformat(row["created_at"]).timestamp() == arrived.timestamp // 1000


@pytest.mark.parametrize("step", ["extract_to_store", "ingest"])
def test_a_record_that_makes_a_step_raise_is_kept_and_can_be_replayed(
    rig, pipeline, monkeypatch, step
):
    real = getattr(stages, step)

    def faulty(first, batch, *rest):
        result = real(first, batch, *rest)
        if "review_id='r4'" in repr(batch):
            raise ZeroDivisionError
        return result

    rig.produce(ROWS)
    with monkeypatch.context() as patch:
        patch.setattr(stages, step, faulty)
        process(rig, pipeline)
    [letter] = rig.letters()
    assert json.loads(letter.original) == ROWS[4] and "ZeroDivisionError" in letter.reason
    assert rig.stored() == 8

    rig.run("dead", "replay")
    assert rig.stored() == 9 and not rig.letters()


def test_an_outage_makes_no_dead_letters(rig, pipeline, monkeypatch):
    def away(*_):
        raise UnavailableError("away")

    rig.produce(ROWS)
    monkeypatch.setattr(stages, "ingest", away)
    with pytest.raises(UnavailableError):
        process(rig, pipeline)
    assert not rig.letters() and not rig.query(positions.of_topic, rig.broker.name(Topic.REVIEWS))


def test_a_missing_table_makes_no_dead_letters(rig, pipeline):
    rig.produce(ROWS)
    execute(rig.settings.database, "ALTER TABLE review_tags RENAME TO upgraded")
    with pytest.raises(Exception, match="review_tags"):
        process(rig, pipeline)
    assert not rig.letters()


def test_a_worker_that_was_overtaken_cannot_commit(rig, pipeline):
    rig.produce(ROWS)
    process(rig, pipeline)
    with pytest.raises(OvertakenError):
        process(rig, pipeline)


def test_a_slow_relay_takes_fewer_notes_at_once(rig, pipeline, monkeypatch):
    [publisher, _], sizes, clock = pipeline.relays.sinks, [], [0.0]

    def send(notes):
        sizes.append(len(notes))
        clock[0] += len(notes) / 10

    with rig.database.write() as db:
        outbox.add(db, [Entry(Kind.ALERT, str(n)) for n in range(600)])
    monkeypatch.setattr(relay, "_notes_at_once", {Destination.KAFKA: 500})
    monkeypatch.setattr(relay, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(publisher, "send", send)
    relay.relay(rig.database, publisher, wait=True)

    assert sizes == [500] + [20] * 5


def test_a_relay_that_outlives_its_lease_sends_again(rig, pipeline):
    rig.produce(ROWS)
    process(rig, pipeline)
    with rig.database.write() as db:
        slow = outbox.lease(db, Destination.KAFKA, 100)
        db.execute(update(destinations).values(leased_until=0))
    pipeline.relays.flush()
    rig.broker.send(Topic.TAGGED, [Outgoing("r0", b'{"review_id": "r0", "text": "An old value"}')])
    with rig.database.write() as db:
        outbox.settle(db, slow, sent=True)
    pipeline.relays.flush()

    rig.check_outputs()
