"""What one worker makes of each kind of record. The tests share it, and keep to ids of their own.

Its topics were made by an operator: they keep producers' timestamps, and Kafka's size limit.
"""

import asyncio
import json
import random
import time
from contextlib import closing

import pytest
from aiokafka import AIOKafkaProducer
from kafka_clients import create_topic
from rig import Rig, Site, review, until, write_lines
from servers import fresh_database, fresh_prefix

from aspectstream.streams.kafka.broker import header
from aspectstream.streams.kafka.topics import INPUTS, Topic
from aspectstream.streams.settings import Settings

pytestmark = pytest.mark.cluster

STALL_SECONDS = 2
MARCH, APRIL, MAY = (f"2025-0{month}-01T00:00:00Z" for month in (3, 4, 5))


@pytest.fixture(scope="module")
def rig(kafka_hosts, postgres_server, tmp_path_factory):
    with fresh_database(postgres_server) as url:
        settings = Settings(kafka=kafka_hosts, database=url, prefix=fresh_prefix())
        for topic in Topic:
            config = [] if topic in INPUTS else [("cleanup.policy", "compact")]
            create_topic(kafka_hosts, settings.prefix + topic, 2, config)
        with closing(Rig(tmp_path_factory.mktemp("inbox"), settings)) as rig:
            rig.worker = rig.start("worker", "--stall-seconds", STALL_SECONDS).ready()
            yield rig
            rig.worker.stop()


@pytest.fixture(autouse=True)
def no_dead_letters(rig):
    rig.run("dead", "drop", "--all")


def send(rig, *events, **options):
    """Each in a batch of its own, keyed by its review. A bare id is a tombstone."""
    for event in events:
        is_id = isinstance(event, str)
        rig.produce([None if is_id else event], [event if is_id else event["review_id"]], **options)
        rig.settle()


def listed(rig, capfd):
    capfd.readouterr()
    rig.run("dead", "list")
    return [json.loads(line) for line in capfd.readouterr().out.splitlines()]


def test_a_key_that_reviews_share_is_never_their_id(rig):
    keys = ["kettle", "u7", b"\x00\x00\x00\x2a", '"kettle"', '{"product_id": "kettle"}'] * 2
    rows = [{"category": "keys", "product_id": "kettle", "user_id": "u7", "text": "Good"}] * 10
    rows = [row | {"product_id": 42} if at % 5 == 2 else row for at, row in enumerate(rows)]
    rig.produce([row | {"id": f"own-{at}"} for at, row in enumerate(rows)], keys)
    rig.produce(rows, keys)
    rig.settle()

    ids = {at for at, row in rig.reviews().items() if row["category"] == "keys"}
    assert len(ids) == 20 and ids > {f"own-{at}" for at in range(10)}


def test_any_other_key_is_the_id_of_a_review_that_has_none(rig):
    unnamed = {"category": "unnamed", "text": "Good"}
    rig.produce([unnamed] * 4, ["order-7", b"\x00\x00\x00\x2a", None, None])
    rig.produce([unnamed | {"review_id": "named"}], ["order-8"])
    rig.settle()

    ids = {at for at, row in rig.reviews().items() if row["category"] == "unnamed"}
    assert len(ids) == 5 and ids > {"order-7", "42", "named"}


@pytest.mark.parametrize("together", [True, False], ids=["one batch", "two batches"])
def test_the_later_offset_wins_whatever_the_producers_clocks_say(rig, together):
    ids, now = [f"skew-{together}-{n}" for n in range(50)], int(time.time() * 1000)
    values = [review(at, "First.") for at in ids] + [review(at, "Second.") for at in ids]
    # The last ten are stamped ten minutes ahead, and their edits two seconds behind.
    stamps = [now] * 40 + [now + 600_000] * 10 + [now - 2000] * 50
    for part in [slice(None)] if together else [slice(50), slice(50, None)]:
        rig.produce(values[part], (ids * 2)[part], times=stamps[part])
        rig.settle()

    stored = rig.reviews()
    assert {stored[at]["text"] for at in ids} == {"Second."}


def test_a_tombstone_deletes_a_review_with_any_updated_at(rig):
    send(rig, review("gone", updated_at="2090-01-01T00:00:00Z"))
    send(rig, "gone", times=[1000])

    assert "gone" not in rig.reviews()
    assert json.loads(rig.latest(Topic.TAGGED)["gone"])["deleted"]


def test_an_undated_edit_counts_and_keeps_the_date(rig):
    send(rig, review("undated", created_at=MARCH, updated_at=APRIL), review("undated", "Edited."))

    row = rig.reviews()["undated"]
    assert (row["text"], row["created_at"]) == ("Edited.", MARCH)


@pytest.mark.parametrize("dates", [{}, {"updated_at": APRIL}], ids=["undated", "dated"])
def test_a_review_that_was_taken_down_can_be_put_back(rig, dates):
    posted = review(name := f"moderated-{len(dates)}", created_at=MARCH, **dates)
    send(rig, posted)
    before = rig.reviews()[name]
    send(rig, name, posted)

    assert rig.reviews()[name] == before == json.loads(rig.latest(Topic.TAGGED)[name])


def test_a_stale_record_is_counted(rig):
    before = rig.worker.metric("stale_records_total")
    send(rig, review("late", "New.", updated_at=MAY), review("late", "Old.", updated_at=APRIL))

    assert rig.reviews()["late"]["text"] == "New."
    assert rig.worker.metric("stale_records_total") == before + 1 and not rig.letters()


def test_a_dead_letter_is_listed_mended_and_replayed(rig, tmp_path, capfd):
    rig.produce([b'{"text": "Loud", "rating": "many"}', b"\xff", b"?"], ["d1", "d2", "d3"])
    rig.settle()
    letters = listed(rig, capfd)
    [mendable] = [letter for letter in letters if "rating" in letter["reason"]]
    [binary] = [letter for letter in letters if letter.get("original_base64") == "/w=="]
    mendable["original"] = mendable["original"].replace('"many"', "4")
    rig.run("dead", "replay", write_lines(tmp_path / "mended.jsonl", [mendable]))
    rig.run("dead", "drop", binary["id"])

    assert rig.reviews()["d1"]["rating"] == 4
    assert list(rig.latest(Topic.DEAD).values()) == [b"?"]


def test_a_replayed_letter_keeps_its_place_among_the_versions(rig, tmp_path, capfd):
    send(rig, review("edited", "Old.", rating="many"), review("edited", "New."))
    send(rig, review("mended", "Old."), review("mended", "New.", rating="many"))
    letters = listed(rig, capfd)
    mended = [each | {"original": each["original"].replace('"many"', "4")} for each in letters]
    rig.run("dead", "replay", write_lines(tmp_path / "mended.jsonl", mended))

    stored = rig.reviews()
    assert len(letters) == 2 and not rig.letters()
    assert stored["edited"]["text"] == stored["mended"]["text"] == "New."


def test_malformed_records_are_kept_and_their_neighbours_go_on(rig):
    malformed = [
        b"",
        b"not JSON",
        b'{"review_id": "cut", "text": "Go',
        b"\xff\xfe\x00\x01",
        b"[1, 2]",
        b'{"review_id": "empty"}',
        b'{"review_id": "nul\\u0000", "text": "Fine"}',
        b'{"text": "Fine", "rating": "many"}',
        b'{"text": "Fine", "created_at": "never"}',
        b"[" * 5000,
    ]
    awkward = "A \x00 and a lone \ud83d are fine."
    good = [review(f"good-{n}", awkward, region=awkward[3:], note=awkward) for n in range(30)]
    mixed = random.Random(5).sample(good + malformed, len(good + malformed))
    counted = rig.worker.metric("dead_letters_total")
    rig.produce(mixed)
    rig.produce([{"text": "Fine"}], ["k" * 5000])
    rig.settle()

    malformed.append(b'{"text": "Fine"}')
    assert rig.reviews().keys() >= {row["review_id"] for row in good}
    assert sorted(rig.latest(Topic.DEAD).values()) == sorted(malformed)
    assert all(header(each, "reason") for each in rig.records(Topic.DEAD) if each.value)
    assert rig.worker.metric("dead_letters_total") == counted + len(malformed)


def test_a_correction_waits_for_the_review_that_it_overtook(rig):
    span = {"field": "text", "start": 4, "end": 9, "polarity": "negative"}
    rig.produce([review(f"r{n}", category="queued") for n in range(2000)])
    rig.produce([{"review_id": name, **span} for name in ("r1999", "never")], topic=Topic.FEEDBACK)
    rig.settle()

    assert json.loads(rig.latest(Topic.TAGGED)["r1999"])["mentions"][0]["polarity"] == "negative"
    [refused] = rig.latest(Topic.DEAD).values()
    assert json.loads(refused)["review_id"] == "never"


def test_a_worker_starts_with_no_lexicon_and_takes_up_each_version(rig, make_lexicon):
    counted = [rig.worker.metric(name) for name in ("reviews_total", "latency_seconds_count")]
    for number, terms in enumerate([None, {"sound": ["sound"]}, {"audio": ["sound"]}]):
        if terms:
            rig.run("lexicon", "publish", make_lexicon("pedals", terms))
        send(rig, review(f"pedal-{number}", category="pedals"))

    records = [each for each in rig.records(Topic.TAGGED) if each.key.startswith(b"pedal-")]
    arrivals = [json.loads(each.value) for each in records if header(each, "aspectstream-origin")]
    assert {
        each["review_id"]: (each["lexicon"], each["mentions"][0]["aspect"]) for each in arrivals
    } == {
        "pedal-0": (None, None),
        "pedal-1": ("pedals/en@1", "sound"),
        "pedal-2": ("pedals/en@2", "audio"),
    }
    newest = {each.key: json.loads(each.value)["mentions"][0]["aspect"] for each in records}
    assert set(newest.values()) == {"audio"}
    assert json.loads(rig.latest(Topic.LEXICONS)["pedals/en/2"])["aspects"][0]["name"] == "audio"
    assert rig.worker.metric("lexicon_version", category="pedals") == 2
    assert rig.worker.metric("lexicon_coverage", category="pedals") > 0
    assert rig.worker.metric("reviews_total") == counted[0] + 3
    assert rig.worker.metric("latency_seconds_count") == counted[1] + 3


def test_a_file_a_post_and_a_record_give_the_same_rows(rig, make_rig, tmp_path):
    def event(name, text="The sound is fine.", **fields):
        about = {"category": "Three Ways", "product_id": "p", "user_id": f"by-{name}"}
        return review(name, text, **about | fields)

    names = ("edit", "stale", "newer", "gone", "back", "moved", "same")
    rounds = [
        [event(name, created_at=MARCH, updated_at=APRIL, rating=3.5) for name in names],
        [
            event("edit", "The sound is awful."),
            event("stale", "An old draft.", updated_at=MARCH),
            event("newer", "The price is high.", updated_at=MAY, created_at=APRIL),
            {"review_id": "gone", "deleted": True},
            {"review_id": "back", "deleted": True},
            event("moved", product_id="q", category="three  ways"),
            event("same", created_at=MARCH, updated_at=APRIL, rating=3.5),
        ],
        [event("back", "The cable is back."), event("stale", "Still old.", updated_at=MARCH)],
    ]
    by_file, by_post = Site(tmp_path / "files"), make_rig(kafka=None, redis=None)
    server = by_post.start("serve")
    for number, events in enumerate(rounds):
        by_file.run("run", write_lines(tmp_path / f"{number}.jsonl", events))
        assert server.ready().http.post("/v1/reviews", json=events).is_success
        rig.produce(events, [each["review_id"] for each in events])
        rig.settle()

    by_kafka = {name: row for name, row in rig.reviews().items() if name in names}
    assert by_file.reviews() == by_post.reviews() == by_kafka
    assert {name: (row["text"], row["created_at"]) for name, row in by_kafka.items()} == {
        "edit": ("The sound is awful.", MARCH),
        "newer": ("The price is high.", APRIL),
        "back": ("The cable is back.", MARCH),
    } | dict.fromkeys(("stale", "moved", "same"), ("The sound is fine.", MARCH))


def test_an_open_transaction_is_no_stall(rig):
    name = rig.broker.name(Topic.REVIEWS)

    async def transaction():
        hosts = rig.settings.kafka
        async with AIOKafkaProducer(bootstrap_servers=hosts, transactional_id=name) as producer:
            await producer.begin_transaction()
            await producer.send_and_wait(name, json.dumps(review("aborted")).encode())
            await producer.abort_transaction()
            await producer.begin_transaction()
            await producer.send_and_wait(name, json.dumps(review("committed")).encode())
            # Long enough for two measurements of lag and a stall.
            await asyncio.sleep(4 + STALL_SECONDS + 1)
            assert (rig.worker.status("/healthz"), rig.worker.metric("consumer_lag")) == (200, 0)
            await producer.commit_transaction()

    asyncio.run(transaction())
    until(lambda: "committed" in rig.reviews(), "the committed review")
    assert "aborted" not in rig.reviews()


def test_a_review_that_is_large_once_tagged_stops_nothing(rig):
    text = "Good sound, bad fit. " * 9450
    assert len(text) > 198_000
    rig.produce([review("large", text), review("behind")], partition=0)
    rig.settle()

    published = rig.latest(Topic.TAGGED)
    assert len(published["large"]) > 1 << 20 and "behind" in published
    assert json.loads(published["large"]) == rig.reviews()["large"]
