"""Fixtures for real Kafka, PostgreSQL and Redis, each started once and only if a test asks.

TEST_KAFKA=host:port uses a broker that is already running, which saves its start.
"""

import asyncio
import os
import sys
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest
from aiokafka.conn import create_conn
from aiokafka.protocol.admin import CreateAclsRequest, DescribeAclsRequest

from aspectstream.streams.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from loopback.servers import (
    Kafka,
    KafkaCluster,
    Postgres,
    Redis,
    Server,
    UnavailableError,
    free_port,
)

__all__ = [
    "Kafka",
    "KafkaCluster",
    "Postgres",
    "Redis",
    "Server",
    "free_port",
    "fresh_prefix",
    "running",
]


@contextmanager
def running(kind, folder, **options):
    with ExitStack() as stack:
        try:
            server = stack.enter_context(kind(folder, **options))
        except UnavailableError as error:
            pytest.skip(str(error))
        yield server


def fresh_prefix():
    return f"t{uuid.uuid4().hex[:10]}."


def ask_kafka(address, request):
    """One request, from a client other than the product's."""

    async def exchange():
        host, port = address.split(":")
        connection = await create_conn(host, int(port))
        try:
            return await connection.send(request)
        finally:
            await connection.close()

    return asyncio.run(exchange())


class AclKafka(Kafka):
    """Anyone may do anything at `address`. At `guarded`, a user logs in and needs rights.

    The user `shop` logs in by PLAIN with `PASSWORD`, or by OAUTHBEARER with an unsigned JWT.
    `misleading` is like `guarded`, but tells clients that the broker is on another host.
    The broker refuses a `max.compaction.lag.ms` of under 30 days.
    """

    PASSWORD = "an-acl-secret"
    RIGHTS = ("Read", "Write", "Describe", "Create")

    def __init__(self, folder):
        port, guarded, misleading = free_port(), free_port(), free_port()
        self.guarded, self.misleading = f"127.0.0.1:{guarded}", f"127.0.0.1:{misleading}"
        login = "org.apache.kafka.common.security"
        properties = {
            "listeners": f"GUARDED://{self.guarded},MISLEADING://{self.misleading}",
            "advertised.listeners": (
                f"PLAINTEXT://127.0.0.1:{port},GUARDED://{self.guarded},"
                f"MISLEADING://broker.invalid:{misleading}"
            ),
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
                "GUARDED:SASL_PLAINTEXT,MISLEADING:SASL_PLAINTEXT"
            ),
            "sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "log.cleaner.min.compaction.lag.ms": 30 * 86_400_000,
        }
        for listener in ("listener.name.guarded", "listener.name.misleading"):
            properties[f"{listener}.plain.sasl.jaas.config"] = (
                f'{login}.plain.PlainLoginModule required user_shop="{self.PASSWORD}";'
            )
            properties[f"{listener}.oauthbearer.sasl.jaas.config"] = (
                f"{login}.oauthbearer.OAuthBearerLoginModule required "
                'unsecuredLoginStringClaim_sub="broker";'
            )
        super().__init__(folder, port, properties)

    def grant(self, prefix, topics=RIGHTS, groups=("Read",)):
        """Give `shop` these rights on the topics and the default groups of a --prefix."""
        codes = {"Read": 3, "Write": 4, "Create": 5, "Describe": 8}
        topic, group, prefixed, allow = 2, 3, 4, 3
        wanted = [(topic, prefix, right) for right in topics]
        wanted += [(group, f"aspectstream.{prefix}", right) for right in groups]
        for kind, name, right in wanted:
            acl = (kind, name, prefixed, "User:shop", "*", codes[right], allow)
            assert ask_kafka(self.address, CreateAclsRequest(*acl)).creation_responses[0][0] == 0
            while not ask_kafka(self.address, DescribeAclsRequest(*acl)).resources:
                time.sleep(0.01)

    def settings(self, prefix, **changes):
        """For `shop`."""
        login = {"kafka": self.guarded, "kafka_user": "shop", "kafka_password": self.PASSWORD}
        return Settings(prefix=prefix, partitions=2, **login | changes)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    """Shared by all tests: keep apart with a `fresh_prefix()`."""
    with running(Redis, tmp_path_factory.mktemp("redis")) as redis:
        yield redis.url


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    """Shared by all tests. A test that stops a server starts its own, with `running`."""
    with running(Postgres, tmp_path_factory.mktemp("postgres"), options=["-F"]) as postgres:
        yield postgres


def execute(url, statement):
    """One statement, from a client other than the product's. Returns its rows, if it has any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchall()


@contextmanager
def fresh_database(server, template="template1"):
    name = f"t{uuid.uuid4().hex[:10]}"
    execute(server.url, f"CREATE DATABASE {name} TEMPLATE {template}")
    yield f"{server.url.rpartition('/')[0]}/{name}"
    execute(server.url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database of the test's own."""
    with fresh_database(postgres_server) as url:
        yield url


@pytest.fixture(scope="session")
def kafka_hosts(tmp_path_factory):
    if hosts := os.environ.get("TEST_KAFKA"):
        yield hosts
        return
    eager_compaction = {"log.cleaner.backoff.ms": 500}
    with running(Kafka, tmp_path_factory.mktemp("kafka"), properties=eager_compaction) as kafka:
        yield kafka.address


@pytest.fixture(scope="session")
def three_brokers(tmp_path_factory):
    """A test may stop or freeze `brokers[1]` or `brokers[2]`, and must bring it back."""
    quick_failover = {"broker.session.timeout.ms": 4000}
    folder = tmp_path_factory.mktemp("three-brokers")
    with running(KafkaCluster, folder, properties=quick_failover) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def acl_kafka(tmp_path_factory):
    """A broker that denies a user whatever `grant` has not allowed."""
    with running(AclKafka, tmp_path_factory.mktemp("acl-kafka")) as kafka:
        yield kafka


@pytest.fixture
def cluster_settings(kafka_hosts, postgres_url, redis_url):
    """An empty cluster of the test's own."""
    servers = {"kafka": kafka_hosts, "database": postgres_url, "redis": redis_url}
    return Settings(**servers, prefix=fresh_prefix(), partitions=3)


@pytest.fixture
def open_broker(request):
    """Opens a `Broker` with these settings, by default on the shared Kafka under a fresh prefix."""
    from aspectstream.streams.kafka.broker import Broker

    def open_one(settings=None, **fields):
        if settings is None:
            fields["kafka"] = fields.get("kafka") or request.getfixturevalue("kafka_hosts")
            settings = Settings(**{"prefix": fresh_prefix(), "partitions": 3} | fields)
        return stack.enter_context(closing(Broker(settings)))

    with ExitStack() as stack:
        yield open_one
