"""The things that an operator does with a running cluster."""

import json
from contextlib import closing
from dataclasses import replace

import pytest
from rig import Site, until, write_lines

from aspectstream.models.errors import UserError
from aspectstream.processors import reviews
from aspectstream.processors.decoding import review_from
from aspectstream.streams.cluster.backend import Cluster
from aspectstream.streams.cluster.rebuilding import rebuild
from aspectstream.streams.cluster.topics import Topic

pytestmark = pytest.mark.cluster


def review(review_id, text="The sound is wonderful.", **fields):
    return {"review_id": review_id, "category": "amps", "text": text, **fields}


def test_a_worker_starts_with_no_lexicon_and_takes_up_each_version(rig, make_lexicon):
    worker = rig.start().ready()
    for number, terms in enumerate([None, {"sound": ["sound"]}, {"audio": ["sound"]}]):
        if terms:
            rig.run("lexicon", "publish", make_lexicon("amps", terms))
        rig.produce([review(f"r{number}")])
        rig.settle()

    arrivals = [reviews.decode(each.value) for each in rig.records(Topic.TAGGED) if each.headers]
    assert {each.review_id: (each.lexicon, each.mentions[0].aspect) for each in arrivals} == {
        "r0": (None, None),
        "r1": ("amps/en@1", "sound"),
        "r2": ("amps/en@2", "audio"),
    }
    assert all(each.model for each in arrivals)
    assert json.loads(rig.latest(Topic.LEXICONS)["amps/en/2"])["aspects"][0]["name"] == "audio"
    assert worker.metric("lexicon_version", category="amps") == 2
    assert worker.metric("lexicon_coverage", category="amps") > 0
    assert worker.metric("reviews_total", polarity="positive") == 3
    assert worker.metric("latency_seconds_count") == 3


def test_a_dead_letter_is_listed_mended_and_replayed(rig, tmp_path, capfdbinary):
    rig.start()
    rig.produce([b'{"text": "Loud", "rating": "many"}', b"\xff", b"?"], keys=["r1", "r2", "r3"])
    rig.settle()
    capfdbinary.readouterr()
    rig.run("dead", "list")
    listed = [json.loads(line) for line in capfdbinary.readouterr().out.splitlines()]
    [mendable] = [letter for letter in listed if "rating" in letter["reason"]]
    [binary] = [letter for letter in listed if letter.get("original_base64") == "/w=="]
    mendable["original"] = mendable["original"].replace('"many"', "4")
    rig.run("dead", "replay", write_lines(tmp_path / "mended.jsonl", [mendable]))
    rig.run("dead", "drop", binary["id"])
    rig.settle()

    assert [(row["review_id"], row["rating"]) for row in rig.export("reviews")] == [("r1", 4)]
    assert list(rig.latest(Topic.DEAD).values()) == [b"?"]


def test_a_correction_waits_for_the_review_that_it_overtook(rig):
    span = {"field": "text", "start": 4, "end": 9, "polarity": "negative"}
    rig.produce([review(f"r{n}") for n in range(2000)])
    rig.produce([{"review_id": name, **span} for name in ("r1999", "never")], topic=Topic.FEEDBACK)
    rig.start()
    rig.settle()

    [corrected] = reviews.load(rig.store, ["r1999"])
    assert corrected.mentions[0].polarity == "negative"
    [refused] = rig.latest(Topic.DEAD).values()
    assert json.loads(refused)["review_id"] == "never"


def test_submitted_reviews_are_a_backlog_and_then_heard_of(rig):
    heard = []
    with rig.cluster.following(heard.extend):
        rig.cluster.submit([review_from(review("r1", text), "") for text in ("Bad.", "Good.")])
        assert rig.cluster.backlog() == 2
        rig.start()
        until(lambda: len(heard) == 2 and not rig.cluster.backlog(), "the backlog to clear")

    assert [each.text for each in heard] == ["Bad.", "Good."]
    [row] = rig.export("reviews")
    assert row["text"] == "Good." and row["created_at"]


def test_send_treats_a_file_as_run_does(rig, tmp_path):
    file = tmp_path / "shop.csv"
    file.write_text("product_id,rating,text\np,5,Good\np,5,Good\np,eleven,Odd\nq,1,Poor sound\n")
    embedded = Site(tmp_path / "embedded")
    embedded.run("run", file)
    rig.start()
    rig.run("send", file)
    rig.run("send", file)
    rig.settle()

    exported = rig.export("reviews")
    assert exported == embedded.export("reviews")
    assert len(exported) == 3 and not any("created_at" in row for row in exported)
    [kept] = (rig.settings.state / "rejected").glob("*.csv")
    assert "eleven" in kept.read_text()


def test_send_needs_only_kafka_and_sets_up_a_topic_that_a_client_created(rig, tmp_path):
    early = replace(rig.settings, prefix=f"{rig.settings.prefix}early.")
    rig.produce([review("r0")], topic="early.reviews")
    site = Site(tmp_path / "producer", ["--kafka", early.kafka, "--prefix", early.prefix])
    site.run("send", write_lines(tmp_path / "one.jsonl", [review("r1")]))

    created, appended = 0, 1
    assert [each.timestamp_type for each in rig.records("early.reviews")] == [created, appended]


def test_run_works_on_a_cluster_with_no_worker(rig, stream):
    rig.run("lexicon", "publish", stream.lexicon)
    rig.run("run", stream.file)
    rig.run("run", stream.file)

    assert rig.exports() == stream.exports
    assert len(rig.records(Topic.TAGGED)) == len(stream.rows)


def test_a_state_moves_onto_a_cluster_and_back(rig, stream, tmp_path):
    Site(stream.file.parent).run("backup", rig.settings.state)
    rig.run("migrate")
    rig.run("migrate")
    rig.run("rebuild")
    assert rig.exports() == stream.exports

    rig.run("backup", tmp_path / "restored" / "state")
    assert Site(tmp_path / "restored").exports() == stream.exports


def test_migrating_onto_a_cluster_in_use_is_refused(rig, make_lexicon):
    Site(rig.folder).run("lexicon", "publish", make_lexicon("amps"))
    rig.run("lexicon", "publish", make_lexicon("pedals"))
    with pytest.raises(UserError, match="cannot be merged"):
        rig.run("migrate")


def test_a_redis_without_its_topics_is_neither_written_nor_emptied(rig):
    orphan = replace(rig.settings, prefix=f"{rig.settings.prefix}orphan.")
    with closing(Cluster(orphan)) as cluster:
        cluster.store.begin()
        with pytest.raises(UserError, match="no topic"):
            cluster.submit([review_from(review("r1"), "")])
        with pytest.raises(UserError, match="no topic"):
            rebuild(cluster)
        cluster.check()
