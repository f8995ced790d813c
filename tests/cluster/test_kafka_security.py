"""Rights, logins and refused settings, on a broker that enforces them."""

import asyncio
import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest
from kafka_clients import create_topic, first_records, own_settings, produce, records
from rig import SECRET as SCRAM_PASSWORD
from servers import AclKafka, fresh_prefix

from aspectstream.models.errors import UnavailableError, UserError
from aspectstream.streams.kafka.broker import OWNER_HEADER, Outgoing, Topic
from aspectstream.streams.kafka.connection import client_options
from aspectstream.streams.kafka.topics import OUTPUTS
from aspectstream.streams.settings import Settings

pytestmark = pytest.mark.cluster
SECRET = AclKafka.PASSWORD


def refusal(call):
    """The message of an error that must be final, and fit to print."""
    with pytest.raises(UserError) as raised:
        call()
    message = str(raised.value)
    assert not isinstance(raised.value, UnavailableError), message
    assert SECRET not in message and "\n" not in message
    return message


def consume(broker):
    return asyncio.run(first_records(broker, Topic.REVIEWS, commit=True))


@pytest.fixture
def shop(acl_kafka, open_broker):
    """Opens a `Broker` for a user who has these rights."""

    def open_with(topics=AclKafka.RIGHTS, groups=("Read",), **changes):
        acl_kafka.grant(prefix := fresh_prefix(), topics, groups)
        return open_broker(acl_kafka.settings(prefix, **changes))

    return open_with


def test_four_rights_are_enough(shop):
    broker = shop()
    broker.claim_input()
    assert broker.claim(OUTPUTS, "db") == list(OUTPUTS)
    for topic in (Topic.REVIEWS, Topic.TAGGED):
        assert broker.send(topic, [Outgoing("k", b"v", [(OWNER_HEADER, b"db")])]) == []
    assert broker.claim(OUTPUTS, "db") == []
    assert len(consume(broker)) == len(records(broker, Topic.TAGGED)) == 1
    assert set(broker.lags(Topic.REVIEWS).values()) == {0}


@pytest.mark.parametrize(
    ("topics", "groups", "call", "missing"),
    [
        ([], ["Read"], lambda it: it.ends(Topic.REVIEWS), "Describe right on the topic"),
        ([], ["Read"], consume, "Read right on the topic"),
        (["Write"], ["Read"], consume, "Read right on the topic"),
        (["Write"], [], lambda it: records(it, Topic.REVIEWS), "Read right on the topic"),
        (["Write"], [], lambda it: it.create([Topic.ALERTS]), "Create right on the topic"),
        (
            ["Read"],
            [],
            lambda it: it.send(Topic.REVIEWS, [Outgoing("k", b"v")]),
            "Write right on the topic",
        ),
        (["Read"], [], consume, "Read right on the group"),
        (["Read"], ["Describe"], consume, "Read right on the group"),
        (["Read"], [], lambda it: it.lags(Topic.REVIEWS), "Read right on the group"),
    ],
)
def test_a_missing_right_is_named(shop, acl_kafka, topics, groups, call, missing):
    broker = shop(topics, groups)
    create_topic(acl_kafka.address, broker.name(Topic.REVIEWS))
    produce(acl_kafka.address, broker.name(Topic.REVIEWS), [b"v"])
    message = refusal(lambda: call(broker))
    assert missing in message and broker.settings.prefix in message


def test_looking_for_an_obsolete_topic_needs_no_right(shop):
    assert not shop(topics=[]).exists("state")


def test_a_setting_that_the_broker_refuses_is_left_out_and_logged(shop, acl_kafka, caplog):
    broker = shop()
    assert broker.create([Topic.TAGGED]) == [Topic.TAGGED]
    kept = own_settings(acl_kafka.address, broker.name(Topic.TAGGED))
    assert set(kept) == {"cleanup.policy", "max.message.bytes", "min.insync.replicas"}
    assert "without max.compaction.lag.ms=604800000, which" in caplog.text


@pytest.mark.parametrize(
    "mistake", [{"kafka_password": SECRET + "x"}, {"kafka_sasl": "SCRAM-SHA-256"}]
)
def test_a_failed_login_is_final(shop, mistake):
    broker = shop(**mistake)
    assert "Could not log in" in refusal(lambda: broker.exists(Topic.REVIEWS))
    assert "Could not log in" in refusal(lambda: consume(broker))
    assert SECRET not in repr([broker.settings, broker.options])


def test_tls_with_scram_works_and_an_unknown_authority_is_final(
    own_kafka, certificate, open_broker
):
    login = {"kafka": own_kafka.guarded, "kafka_cert": certificate.with_key}
    login |= {"kafka_sasl": "SCRAM-SHA-512", "kafka_user": "shop", "kafka_password": SCRAM_PASSWORD}
    broker = open_broker(**login, kafka_ca=certificate.authority)
    broker.create([Topic.ALERTS])
    broker.send(Topic.ALERTS, [Outgoing("k", b"v")])
    assert len(records(broker, Topic.ALERTS)) == 1
    distrustful = open_broker(**login)
    assert "certificate verify failed" in refusal(lambda: distrustful.exists(Topic.ALERTS))


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.forms.append(parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        known = base64.b64encode(f"shop:{SECRET}".encode()).decode()
        status = server.status if self.headers["Authorization"] == f"Basic {known}" else 401
        now = int(time.time())
        parts = [{"alg": "none"}, {"sub": "shop", "iat": now - 600, "exp": now + server.valid_for}]
        encoded = (base64.urlsafe_b64encode(json.dumps(it).encode()).decode() for it in parts)
        token = "".join(f"{part.rstrip('=')}." for part in encoded)
        body = {"access_token": token, "expires_in": server.expires_in}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body if status == 200 else {"error": SECRET}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def tokens():
    with HTTPServer(("127.0.0.1", 0), TokenEndpoint) as server:
        server.forms, server.status, server.valid_for, server.expires_in = [], 200, 3600, 3600
        url = f"http://127.0.0.1:{server.server_port}/token"
        server.login = {"kafka_sasl": "OAUTHBEARER", "kafka_token_url": url}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_oauth_logs_every_client_in_with_one_token(shop, tokens):
    extensions = "logicalCluster=lkc-1, identityPoolId=pool-2"
    broker = shop(**tokens.login, kafka_scope="kafka", kafka_extensions=extensions)
    broker.claim_input()
    broker.send(Topic.REVIEWS, [Outgoing("k", b"v")])
    assert len(consume(broker)) == 1
    assert tokens.forms == [{"grant_type": ["client_credentials"], "scope": ["kafka"]}]
    provider = broker.options["sasl_oauth_token_provider"]
    assert provider.extensions() == {"logicalCluster": "lkc-1", "identityPoolId": "pool-2"}


def test_an_expired_token_is_replaced(tokens):
    tokens.expires_in = 0
    settings = Settings(kafka="127.0.0.1", kafka_user="shop", kafka_password=SECRET, **tokens.login)
    provider = client_options(settings)["sasl_oauth_token_provider"]
    assert asyncio.run(provider.token()) and asyncio.run(provider.token())
    assert len(tokens.forms) == 2


def test_oauth_failures_are_final_unless_the_endpoint_is_down(shop, tokens):
    wrong_secret = shop(**tokens.login, kafka_password=SECRET + "x")
    assert "answered 401" in refusal(lambda: wrong_secret.exists(Topic.REVIEWS))

    broker = shop(**tokens.login)
    tokens.status = 503
    with pytest.raises(UnavailableError, match="answered 503"):
        broker.exists(Topic.REVIEWS)

    tokens.status, tokens.valid_for = 200, -300
    assert "invalid_token" in refusal(lambda: broker.exists(Topic.REVIEWS))


OAUTH = {"kafka_sasl": "OAUTHBEARER", "kafka_token_url": "https://login.invalid/token"}


@pytest.mark.parametrize(
    ("fields", "cure"),
    [
        ({"kafka": "127.0.0.1:9092,broker.invalid:9092"}, "--kafka-tls"),
        ({"kafka": "broker.invalid", **OAUTH}, "--kafka-tls"),
        (OAUTH | {"kafka_token_url": "http://login.invalid/token"}, "https://"),
        (OAUTH | {"kafka_token_url": f"https://shop:{SECRET}@login.invalid"}, "no password"),
        (OAUTH | {"kafka_token_url": None}, "--kafka-token-url"),
        (OAUTH | {"kafka_sasl": "PLAIN"}, "OAUTHBEARER"),
        (OAUTH | {"kafka_extensions": "pool"}, "name=value"),
        ({"kafka": "127.0.0.1:99999"}, "65535"),
    ],
)
def test_unsafe_or_incomplete_settings_are_refused_without_connecting(fields, cure):
    login = {"kafka": "localhost", "kafka_user": "shop", "kafka_password": SECRET}
    assert cure in refusal(lambda: client_options(Settings(**login | fields)))


@pytest.mark.parametrize(
    "fields",
    [
        {"kafka": "localhost:9092,[::1]:9092"},
        {"kafka": "broker.invalid", "kafka_tls": True},
        {"kafka": "broker.invalid", "kafka_sasl": "SCRAM-SHA-512"},
    ],
)
def test_a_login_that_shows_no_password_to_the_network_is_allowed(fields):
    options = client_options(Settings(kafka_user="shop", kafka_password=SECRET, **fields))
    assert options["security_protocol"].startswith("SASL")


def test_a_password_does_not_follow_a_broker_beyond_loopback(shop, acl_kafka):
    broker = shop(kafka=acl_kafka.misleading)
    assert "broker.invalid. Add --kafka-tls" in refusal(lambda: broker.exists(Topic.REVIEWS))
    assert "broker.invalid. Add --kafka-tls" in refusal(lambda: consume(broker))
