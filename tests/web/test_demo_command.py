import json

from web_server import PRODUCT, eventually, ok, served

from aspectstream.streams.demo import sample


def test_it_prints_the_summary_and_the_alert_and_starts_afresh(
    command, tmp_path, downloaded_encoder
):
    stale = tmp_path / ".aspectstream" / "demo" / "stale"
    stale.mkdir(parents=True)
    unused_cluster = {"ASPECTSTREAM_KAFKA": "not a broker", "ASPECTSTREAM_REDIS": "nor a URL"}
    done = command("demo", "--no-serve", **unused_cluster)
    assert "invented" in done.stderr
    assert done.stdout.count("250 reviews") == 2
    alerts = done.stdout.partition("\nAlerts")[2].splitlines()
    assert any(PRODUCT in line and "battery" in line for line in alerts)
    assert not stale.exists()
    assert not (tmp_path / ".aspectstream" / "state.sqlite").exists()


def test_it_refuses_a_state_with_a_shops_own_reviews(command, tmp_path):
    own = {"review_id": "r0001", "category": "headphones", "rating": 5}
    (tmp_path / "own.jsonl").write_text(json.dumps(own))
    command("run", "own.jsonl", "--state", "own")
    assert "of your own" in command("demo", "--no-serve", "--state", "own", status=2).stderr
    assert len(command("export", "reviews", "--state", "own").rows) == 1


def test_it_serves_history_with_the_alert_and_streams_in_the_rest(tmp_path, downloaded_encoder):
    history, newest = sample.history_and_newest()
    assert sorted(history + newest) == sorted(sample.lines())
    with served("demo", cwd=tmp_path) as server, server.client() as client:
        assert ok(client.get("/v1/access"))["demo"]
        assert ok(client.get("/v1/alerts", params={"product_id": PRODUCT}))["alerts"]
        stored = lambda: sum(row["reviews"] for row in ok(client.get("/v1/categories")))  # noqa: E731
        eventually(lambda: len(history) < stored() < 500)
