import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from shop import record, stream
from sqlalchemy import select

from aspectstream.models.errors import UserError
from aspectstream.processors import times
from aspectstream.processors.alerts import deliveries
from aspectstream.processors.database.schema import webhook_deliveries
from aspectstream.streams.runtime import webhook


@pytest.fixture
def shop_server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.heard.append((self.headers["Idempotency-Key"], body))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.status = [], 204
        server.url = f"http://127.0.0.1:{server.server_port}/hooks/s3cret"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def clock(tents, monkeypatch):
    """It stands at the moment when a live review raised an alert."""
    record(tents, stream((200, {}), (10, {"-zip": 1})), live=True)
    clock = SimpleNamespace(now=times.now())
    monkeypatch.setattr(times, "now", lambda: clock.now)
    return clock


def test_an_alert_is_retried_until_it_is_accepted_and_then_never_again(
    tents, clock, shop_server, caplog
):
    caplog.set_level(logging.DEBUG)
    shop_server.status, tried = 503, []
    for second in range(20):
        shop_server.status = 503 if second < 10 else 200
        before = len(shop_server.heard)
        webhook.send_alerts(tents, shop_server.url)
        tried += [second] * (len(shop_server.heard) - before)
        clock.now += times.SECOND
    assert tried == [0, 2, 6, 14]
    assert all((key, body["aspect"]) == (body["id"], "fabric") for key, body in shop_server.heard)
    assert "status 503" in caplog.text and "s3cret" not in caplog.text


def test_a_server_that_is_down_is_reported_without_its_url(tents, clock, shop_server, caplog):
    shop_server.shutdown()
    shop_server.server_close()
    assert webhook.send_alerts(tents, shop_server.url) == 0
    assert "ConnectError" in caplog.text and "s3cret" not in caplog.text


def test_one_sender_has_an_alert_at_a_time_and_another_takes_over_if_it_dies(tents, clock):
    def dies(*_):
        assert deliveries.deliver(tents, lambda *_: True) == 0
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        deliveries.deliver(tents, dies)
    clock.now += 61 * times.SECOND
    assert deliveries.deliver(tents, lambda *_: True) == 1


def test_with_no_webhook_an_alert_waits_for_a_day_from_when_it_is_first_seen(tents, clock):
    for wait, waiting in (
        (10 * deliveries.GIVE_UP_AFTER, 1),
        (deliveries.GIVE_UP_AFTER, 1),
        (1, 0),
    ):
        clock.now += wait
        webhook.send_alerts(tents, None)
        with tents.read() as db:
            assert len(db.execute(select(webhook_deliveries)).all()) == waiting


@pytest.mark.parametrize(
    "url", ["s3cret", "ftp://shop/s3cret", "http:///s3cret", "http://a:b/s3cret"]
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(UserError, match="not a URL") as refusal:
        webhook.check_url(url)
    assert "s3cret" not in str(refusal.value)
