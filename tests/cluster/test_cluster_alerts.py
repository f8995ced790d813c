"""A cluster raises the embedded run's alerts, and only those on live reviews reach the webhook."""

import json
import random
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from rig import Site, until, write_lines

from aspectstream.processors.database.schema import webhook_deliveries
from aspectstream.streams.kafka.topics import Topic

pytestmark = pytest.mark.cluster


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.heard.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("live", [True, False], ids=["live", "history"])
def test_alerts(rig, live, webhook, headphones, make_lexicon, tmp_path):
    rows = sorted(headphones, key=lambda row: (row["created_at"], row["review_id"]))
    shuffled = write_lines(tmp_path / "shuffled.jsonl", random.Random(0).sample(rows, len(rows)))
    embedded, lexicon = Site(tmp_path / "embedded"), make_lexicon("headphones")
    for site in (embedded, rig):
        site.run("lexicon", "publish", lexicon)
    embedded.run("run", shuffled)
    expected = [alert for alert in embedded.export("alerts") if alert["kind"] == "complaint"]
    assert expected

    rig.start("worker", "--webhook", webhook.url)
    for _ in range(2):
        if live:
            rig.produce(rows, keys=[row["product_id"] for row in rows])
        else:
            rig.run("send", shuffled)
        rig.settle()
        until(lambda: rig.latest(Topic.ALERTS), "an alert")
    undelivered = webhook_deliveries.select()
    until(lambda: not rig.query(lambda db: db.execute(undelivered).all()), "the webhook")
    rig.settle()

    on_topic = [json.loads(record.value) for record in rig.records(Topic.ALERTS)]
    exported = rig.export("alerts")
    assert [alert for alert in exported if alert["kind"] == "complaint"] == expected
    assert sorted(alert["id"] for alert in on_topic) == sorted(alert["id"] for alert in exported)
    assert webhook.heard == (on_topic if live else [])
