"""Redis as the serving store: what it holds, who reads it, and how it refills."""

import json
import re
import shutil
from pathlib import Path

import pytest
from rig import Site, frozen, review, slices, until, write_lines
from servers import execute

from aspectstream.models.errors import UnavailableError, UserError
from aspectstream.processors import outbox
from aspectstream.processors.outbox import Entry, Kind
from aspectstream.streams.redis import ServingStore
from aspectstream.streams.runtime.relay import relay

pytestmark = pytest.mark.cluster

PRODUCT, USER = "dunmoor-thump-xl", "u105-0"
ROUTES = (f"/v1/products/{PRODUCT}/aspects", f"/v1/users/{USER}/profile")


def key(rig, rest):
    return f"aspectstream:{rig.settings.prefix}:{rest}"


def answers(server, **parameters):
    replies = [server.http.get(route, params=parameters) for route in ROUTES]
    assert all(reply.is_success for reply in replies), [reply.text for reply in replies]
    return [reply.json() for reply in replies]


def is_in_step(rig):
    """Wait for the refilling that follows a loss, which the outbox does not show at once."""
    store = ServingStore(rig.database, rig.settings)
    try:
        return store.product(PRODUCT) and not rig.query(outbox.waiting)
    finally:
        store.close()


@pytest.fixture
def small(make_rig, own_redis, tmp_path):
    """No Kafka, one review stored, and a relay for the test to drive."""
    rig = make_rig(kafka=None, redis=own_redis.url)
    rig.run("run", write_lines(tmp_path / "one.jsonl", [review("r", product_id="p", user_id="u")]))
    rig.store = ServingStore(rig.database, rig.settings)
    yield rig
    rig.store.close()


def note_the_profile(rig):
    with rig.database.write() as db:
        outbox.add(db, [Entry(Kind.PROFILE, "u")])


def test_without_kafka_it_is_filled_read_and_done_without(make_rig, own_redis, stream):
    rig = make_rig(kafka=None, database=None, redis=own_redis.url)
    history, posted = slices(stream.rows, 2)
    rig.run("lexicon", "publish", stream.lexicon)
    rig.run("run", write_lines(rig.folder / "history.jsonl", history))
    rig.check_outputs()
    server = rig.start("serve", "--retrain-after", 10**6).ready()
    assert server.http.post("/v1/reviews", json=posted).is_success
    rig.settle()
    rig.check_outputs()

    users, products = ({row[name] for row in stream.rows} for name in ("user_id", "product_id"))
    rests = ["sync", "category:en:headphones", *(f"profile:{each}" for each in users)]
    rests += [f"product:{each}" for each in products]
    assert {each.decode() for each in rig.redis.scan_iter()} == {key(rig, rest) for rest in rests}
    [category] = rig.served("category").values()
    assert category["reviews"] == len(stream.rows)
    assert category["microstars"] == sum(row["rating"] for row in stream.rows) * 10**6
    held = json.dumps([rig.served(kind) for kind in ("profile", "product", "category")])
    assert not any(row["review_id"] in held or row["text"][:20] in held for row in stream.rows)

    # A filter that keeps everything is answered by the database.
    expected = answers(server, language="en")
    assert answers(server) == expected

    for rest in (f"product:{PRODUCT}", f"profile:{USER}"):
        marked = {"product_name": "from Redis", "regions": {"from Redis": 1}}
        rig.redis.set(
            key(rig, rest), json.dumps(json.loads(rig.redis.get(key(rig, rest))) | marked)
        )
    assert all("from Redis" in json.dumps(answer) for answer in answers(server))
    rig.redis.delete(key(rig, "category:en:headphones"))
    assert answers(server) == expected
    with frozen(own_redis):
        assert answers(server) == expected
    own_redis.kill()
    assert answers(server) == expected and server.status("/readyz") == 200

    shutil.rmtree(rig.folder.parent / "redis" / "appendonlydir")
    own_redis.start()
    until(lambda: is_in_step(rig), "the server to refill Redis")
    rig.check_outputs()
    server.stop()


def test_it_is_emptied_under_traffic_and_then_loses_its_last_writes(
    make_rig, own_redis, stream, make_lexicon, tmp_path
):
    rig, files = make_rig(redis=own_redis.url), tmp_path / "redis" / "appendonlydir"
    rig.run("lexicon", "publish", stream.lexicon)
    worker = rig.start().ready()
    for rows in slices(stream.rows, 5):
        before = rig.stored()
        rig.produce(rows)
        until(lambda before=before: rig.stored() > before, "tagging to begin")
        rig.redis.flushall()
    rig.settle()
    until(lambda: is_in_step(rig), "the worker to refill Redis")
    assert rig.exports() == stream.exports
    rig.check_outputs()

    own_redis.stop()
    shutil.copytree(files, tmp_path / "earlier")
    own_redis.start()
    rig.run("erase", USER)
    rig.run("lexicon", "publish", make_lexicon("headphones", {"audio": ["sound", "bass"]}))
    rig.settle()
    assert USER not in rig.served("profile")
    with frozen(worker):
        own_redis.kill()
        shutil.rmtree(files)
        shutil.copytree(tmp_path / "earlier", files)
        own_redis.start()
        store = ServingStore(rig.database, rig.settings)
        assert USER in rig.served("profile") and store.profile(USER) is None
        store.close()
    until(lambda: is_in_step(rig), "the worker to notice the loss")

    rig.check_outputs()
    assert USER not in rig.served("profile")
    [counts] = rig.served("product")[PRODUCT]["categories"]
    assert [each["aspect"] for each in counts["aspects"]] == ["audio"]
    rig.run("lexicon", "publish", stream.lexicon)
    assert worker.metric("lexicon_version") == 3
    worker.stop()


def test_a_change_that_has_yet_to_reach_it_is_read_from_the_database(small):
    assert small.store.profile("u")
    note_the_profile(small)
    assert small.store.profile("u") is None and small.store.product("p")


def test_a_relay_that_ends_just_after_its_write_causes_no_refill(small, monkeypatch):
    def away(_):
        raise UnavailableError("The database is away.")

    small.redis.set(witness := key(small, "product:witness"), "{}")
    note_the_profile(small)
    with monkeypatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(small.store, "_record", away)
        relay(small.database, small.store)
    relay(small.database, small.store)

    assert small.store.profile("u") and small.redis.exists(witness)


def test_a_slow_relay_cannot_put_back_an_erased_profile(small, monkeypatch):
    def overtaken(db, notes):
        monkeypatch.undo()
        stale = small.store._values(db, notes)
        small.run("erase", "u")
        return stale

    monkeypatch.setattr(small.store, "_values", overtaken)
    small.store.send([Entry(Kind.PROFILE, "u")])

    assert small.served("profile") == {}


def test_it_can_be_done_without_and_is_refilled_if_it_comes_back(small, make_rig):
    page = Path(__file__).parents[2] / "docs" / "reference" / "operations.md"
    [statements] = re.findall(r"```sql\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    execute(small.settings.database, statements)
    make_rig(kafka=None, redis=None).run("erase", "u")
    assert not small.query(outbox.waiting) and small.store.profile("u") is None

    relay(small.database, small.store)
    assert small.served("profile") == {}


def test_a_full_redis_loses_nothing(small, tmp_path):
    small.redis.config_set("maxmemory", 1)
    another = review("r2", "The knobs are flimsy.", user_id="u")
    small.run("run", write_lines(tmp_path / "more.jsonl", [another]))
    assert small.store.profile("u") is None
    small.redis.config_set("maxmemory", 0)
    relay(small.database, small.store)

    assert small.store.profile("u").reviews == 2


def test_another_databases_redis_is_refused_until_it_is_rebuilt(small, make_rig, tmp_path):
    other = write_lines(tmp_path / "other.jsonl", [review("x", user_id="v")])
    intruder = make_rig(kafka=None, database=None, redis=small.settings.redis)
    with pytest.raises(UserError, match="serves another database"):
        intruder.run("run", other)
    assert list(small.served("profile")) == ["u"]

    Site(intruder.folder).run("run", other)
    intruder.run("rebuild")
    assert list(small.served("profile")) == ["v"] and small.store.profile("u") is None
