"""The things that an operator does with a cluster."""

import json

import pytest
from kafka_clients import create_topic, delete_topic
from rig import Site, review, slices, until, write_lines
from servers import fresh_database

from aspectstream.models.errors import UserError
from aspectstream.streams.kafka.topics import Topic

pytestmark = pytest.mark.cluster


def test_a_sent_file_is_a_backlog_and_then_heard_of(rig, stream):
    rig.run("lexicon", "publish", stream.lexicon)
    rig.run("send", stream.file)
    server = rig.start("serve").ready()
    assert server.http.get("/v1/activity").json()["backlog"] == len(stream.rows)
    worker = rig.start()
    rig.settle()

    assert rig.exports() == stream.exports
    assert len(rig.records(Topic.TAGGED)) == len(stream.rows)
    rig.check_outputs()
    with server.http.stream("GET", "/v1/events") as events:
        lines = events.iter_lines()
        next(lines)
        rig.produce([review("live")])
        assert any('"review_id":"live"' in line for line in lines)
    worker.stop()
    server.stop()


def test_send_treats_files_as_run_does(rig, tmp_path):
    file = tmp_path / "shop.csv"
    file.write_text("product_id,rating,text\np,5,Good\np,5,Good\np,eleven,Odd\nq,1,Poor sound\n")
    kettles, lamps = (tmp_path / f"{name}.csv" for name in ("kettle", "lamp"))
    for each in (kettles, lamps):
        rows = (f"{n},{each.stem},{each.stem} number {n} is good\n" for n in (1, 2, 3))
        each.write_text("review_id,product_id,text\n" + "".join(rows))
    embedded = Site(tmp_path / "embedded")
    producer = Site(tmp_path / "producer", ["--kafka", rig.settings.kafka])
    producer.flags += ["--prefix", rig.settings.prefix]
    rig.start()
    for site in (rig, producer):
        with pytest.raises(UserError, match="--source"):
            site.run("send", kettles, lamps)
    assert not rig.records(Topic.REVIEWS)

    for words in ([file], [file], [kettles], [lamps, "--source", "lamps"]):
        embedded.run("run", *words)
        rig.run("send", *words)
    rig.settle()
    with pytest.raises(UserError, match="--source"):
        rig.run("send", write_lines(tmp_path / "x.jsonl", [review("1", product_id="amp")]))
    # With no database to ask, the clash is found by the worker.
    producer.run("send", lamps)
    rig.settle()

    exported = rig.reviews()
    assert exported == embedded.reviews()
    assert len(exported) == 9 and not any("created_at" in row for row in exported.values())
    assert ["--source" in letter.reason for letter in rig.letters()] == [True] * 3
    [kept] = (rig.settings.state / "rejected").glob("*.csv")
    assert "eleven" in kept.read_text()
    assert not (producer.folder / "state" / "state.sqlite").exists()


def test_run_needs_no_worker_and_an_output_that_was_deleted_is_filled_again(rig, stream):
    rig.run("lexicon", "publish", stream.lexicon)
    rig.run("run", stream.file)
    rig.run("run", stream.file)
    assert rig.exports() == stream.exports
    assert len(rig.records(Topic.TAGGED)) == len(stream.rows)

    delete_topic(rig.settings.kafka, rig.broker.name(Topic.PROFILES))
    rig.run("run", stream.file)
    rig.check_outputs()


def test_a_record_that_its_topic_cannot_take_is_truncated_or_refused(rig, headphones, tmp_path):
    small = [("max.message.bytes", "4000")]
    for topic in (Topic.TAGGED, Topic.REVIEWS):
        create_topic(rig.settings.kafka, rig.broker.name(topic), config=small)
    text = " ".join(row["text"] for row in headphones)
    file = write_lines(tmp_path / "large.jsonl", [review("large", text), review("small")])
    with pytest.raises(UserError, match=r"'large'.*max\.message\.bytes"):
        rig.run("send", file)
    rig.run("run", file)

    records = {each.key: each for each in rig.records(Topic.TAGGED)}
    assert ("aspectstream-truncated", b"true") in records[b"large"].headers
    assert "text" not in json.loads(records[b"large"].value)
    assert json.loads(records[b"small"].value)["text"] and rig.reviews()["large"]["text"] == text


def test_a_backup_is_restored_and_catches_up_from_the_input_topic(
    rig, make_rig, postgres_server, stream
):
    before, after = slices(stream.rows, 2)
    rig.run("lexicon", "publish", stream.lexicon)
    worker = rig.start()
    rig.produce(before)
    rig.settle()
    with fresh_database(postgres_server) as url:
        restored = make_rig(database=url)
        rig.run("backup", restored.settings.state)
        assert Site(restored.folder).exports() == rig.exports()
        rig.produce(after)
        rig.settle()
        worker.stop()

        restored.run("migrate")
        assert restored.stored() == len(before)
        worker = restored.start()
        until(lambda: restored.stored() == len(stream.rows), "the later records to be read again")
        restored.settle()
        assert restored.exports() == stream.exports
        restored.check_outputs()
        worker.stop()
