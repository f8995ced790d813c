import json
import logging
import re
import threading
from base64 import b64encode
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from shop import MONDAY, record, stream
from sqlalchemy import select

from aspectstream.models.errors import UserError
from aspectstream.processors import times
from aspectstream.processors.alerts import deliveries
from aspectstream.processors.alerts.deliveries import Reply
from aspectstream.processors.alerts.records import Alert, Evidence
from aspectstream.processors.database.schema import webhook_deliveries
from aspectstream.streams.runtime import chat_messages, webhook
from aspectstream.streams.runtime.webhook import Webhook, signature_headers
from aspectstream.streams.settings import Settings

PINGS_AND_LINKS = (
    "<!channel> <@U1> <@&2> <#3> @everyone @here <at>Ann</at> &amp;lt;!here&amp;gt; "
    "[win](https://spam.example) <http://spam.example|win> www.spam.example spam.\u200bexample "
    "ann@spam.example mailto:ann 203.0.113.7 {{DATE(2026-01-01T00:00:00Z)}}"
)


def send(database, server, **settings):
    return webhook.send_alerts(database, Webhook.of(Settings(webhook=server.url, **settings)))


@pytest.fixture
def shop_server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.last = self.headers, self.rfile.read(int(self.headers["Content-Length"]))
            server.heard.append((self.headers["Idempotency-Key"], json.loads(server.last[1])))
            self.send_response(server.status)
            if server.retry_after:
                self.send_header("Retry-After", server.retry_after)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.status, server.retry_after = [], 204, None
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
        send(tents, shop_server)
        tried += [second] * (len(shop_server.heard) - before)
        clock.now += times.SECOND
    assert tried == [0, 2, 6, 14]
    assert all((key, body["aspect"]) == (body["id"], "fabric") for key, body in shop_server.heard)
    assert "status 503" in caplog.text and "s3cret" not in caplog.text


def test_a_server_that_is_down_is_reported_without_its_url(tents, clock, shop_server, caplog):
    shop_server.shutdown()
    shop_server.server_close()
    assert send(tents, shop_server) == 0
    assert "ConnectError" in caplog.text and "s3cret" not in caplog.text


def test_one_sender_has_an_alert_at_a_time_and_another_takes_over_if_it_dies(tents, clock):
    def dies(*_):
        assert deliveries.deliver(tents, lambda _: Reply(True)) == 0
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        deliveries.deliver(tents, dies)
    clock.now += 61 * times.SECOND
    assert deliveries.deliver(tents, lambda _: Reply(True)) == 1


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
        Webhook.of(Settings(webhook=url))
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("retry_after", "wait"), [("30", 30), ("29.5", 30), ("a date", 30), ("nan", 2), ("-5", 2)]
)
def test_nothing_is_sent_for_as_long_as_the_receiver_asks(
    sqlite_tents, shop_server, monkeypatch, retry_after, wait
):
    now = times.now() // times.SECOND * times.SECOND
    monkeypatch.setattr(times, "now", lambda: now)
    if retry_after == "a date":
        retry_after = format_datetime(times.from_micros(now + 30 * times.SECOND), usegmt=True)
    record(sqlite_tents, stream((200, {}), (10, {"-zip": 1})), live=True)
    shop_server.status, shop_server.retry_after = 429, retry_after
    assert send(sqlite_tents, shop_server) == 0

    record(sqlite_tents, stream((10, {"-price": 1}), start=210), live=True)
    shop_server.status, sent_at = 200, []
    for second in range(1, 35):
        now += times.SECOND
        sent_at += [second] * send(sqlite_tents, shop_server)
    assert sent_at == ([30, 30] if wait == 30 else [1, 2])


def test_the_signature_is_that_of_the_standards_own_example():
    key = Webhook.of(
        Settings(
            webhook="http://127.0.0.1", webhook_secret="whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
        )
    ).key
    signed = signature_headers(
        key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}'
    )
    assert signed["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@pytest.mark.parametrize("secret", ["s3cret", "whsec_" + b64encode(b"s3cret").decode(), None])
def test_a_plain_webhook_keeps_its_fields_and_is_signed_if_there_is_a_secret(shop_server, secret):
    assert (
        Webhook.of(Settings(webhook=shop_server.url, webhook_secret=secret)).post(alert()).accepted
    )
    headers, body = shop_server.last
    about = {"id", "kind", "category", "language", "product_id", "product_name", "aspect_id"}
    figures = {"aspect", "term", "at", "count", "out_of", "usual_rate", "message"}
    assert json.loads(body).keys() >= {*about, *figures, "review_ids", "evidence"}
    expected = signature_headers(b"s3cret", "a1b2", int(headers["webhook-timestamp"] or 0), body)
    assert [headers[name] for name in expected] == ([*expected.values()] if secret else [None] * 3)


def test_a_secret_that_is_not_base64_is_refused_without_being_shown():
    with pytest.raises(UserError, match="not base64") as refusal:
        Webhook.of(Settings(webhook="http://127.0.0.1", webhook_secret="whsec_s3cret!"))
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("host", "named", "expected"),
    [
        ("hooks.slack.com", None, "slack"),
        ("prod-1.westus.logic.azure.com:443", None, "teams"),
        ("default1.2a.environment.api.powerplatform.com", None, "teams"),
        ("Discord.com", None, "discord"),
        ("discord.com.shop.example", None, "plain"),
        ("notdiscord.com", None, "plain"),
        ("prod-1.westus.logic.azure.com", "plain", "plain"),
        ("chat.shop.example", "slack", "slack"),
    ],
)
def test_the_host_chooses_the_format_unless_one_is_named(host, named, expected):
    """Only the settings are read here. Nothing is sent."""
    assert (
        Webhook.of(Settings(webhook=f"https://{host}/x", webhook_format=named)).format == expected
    )


def alert(text="The zip broke.", name="Dome 2"):
    about = {"category": "tents", "language": "en", "product_id": "dome", "product_name": name}
    figures = {"at": MONDAY, "count": 9, "out_of": 23, "usual_rate": 0.01, "review_ids": ["r"]}
    subject = {"aspect_id": "a2", "aspect": name, "term": None}
    evidence = [Evidence("r", text)] * 10
    return Alert(id="a1b2", kind="complaint", **about, **figures, **subject, evidence=evidence)


def test_a_new_term_of_an_earlier_format_is_not_called_a_complaint():
    earlier = alert().changed(kind="new_term", term="zip")
    assert earlier.title == "New mentions of “zip”" and "complain" not in earlier.message
    assert earlier.changed(since=MONDAY).title == "New complaints about “zip”"


def length(text):
    return len(text.encode("utf-16-le")) // 2


def slack_texts(body):
    header, *sections, context = body["blocks"]
    objects = [header["text"], *(each["text"] for each in sections), *context["elements"]]
    assert {each["type"] for each in objects} == {"plain_text"} and body["mrkdwn"] is False
    assert length(header["text"]["text"]) <= 150
    assert all(0 < length(each["text"]) <= 3000 for each in objects)
    return [body["text"], *(each["text"] for each in objects)]


def teams_texts(body):
    [attachment] = body["attachments"]
    assert (body["type"], attachment["content"]["type"]) == ("message", "AdaptiveCard")
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert len(json.dumps(body)) < 28_000
    return [each["text"] for each in attachment["content"]["body"]]


def discord_texts(body):
    assert body["allowed_mentions"] == {"parse": []} and length(body["content"]) <= 2000
    return [line.removeprefix("> ") for line in body["content"].splitlines()]


@pytest.mark.parametrize("texts_in", [slack_texts, teams_texts, discord_texts])
def test_a_chat_gets_its_own_message_within_its_limits_with_no_ping_or_link(shop_server, texts_in):
    chat = texts_in.__name__.removesuffix("_texts")

    def shown(*words):
        return "\n".join(texts_in(getattr(chat_messages, f"{chat}_message")(alert(*words))))

    Webhook.of(Settings(webhook=shop_server.url, webhook_format=chat)).post(alert())
    assert "\n".join(texts_in(shop_server.heard[-1][1])) == shown()
    for part in ("Dome 2: 9 of the 23 reviews", "1.0% did.", "“The zip broke.”", "alerts ack a1b2"):
        assert part in shown()
    for filler in ("🔥", "*", "a.b", "&"):
        assert "9 of the 23 reviews" in shown(filler * 400, filler * 256)
    for name in PINGS_AND_LINKS.split():
        text = shown(PINGS_AND_LINKS, name)
        assert "win" in text
        assert not re.search(r"[<>@&{\u200b]|://|\]\(|spam\.|mailto:|203\.0", text), text
