"""Fixtures for real Kafka, PostgreSQL and Redis, each started once and only if a test asks.

TEST_KAFKA=host:port uses a broker that is already running, which saves its start.
"""

import os
import sys
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from aspectstream.streams.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from loopback.servers import Kafka, Postgres, Redis, Server, UnavailableError, free_port

__all__ = ["Kafka", "Postgres", "Redis", "Server", "free_port", "fresh_prefix", "running"]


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


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    """Shared by all tests: keep apart with `RedisStore(redis_url, fresh_prefix())`."""
    with running(Redis, tmp_path_factory.mktemp("redis")) as redis:
        yield redis.url


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    """Shared by all tests. A test that stops a server starts its own, with `running`."""
    with running(Postgres, tmp_path_factory.mktemp("postgres"), options=["-F"]) as postgres:
        yield postgres


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database of the test's own."""
    import psycopg

    def execute(statement):
        with psycopg.connect(postgres_server.url, autocommit=True) as connection:
            connection.execute(statement)

    name = f"t{uuid.uuid4().hex[:10]}"
    execute(f"CREATE DATABASE {name}")
    yield f"{postgres_server.url.rpartition('/')[0]}/{name}"
    execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def kafka_hosts(tmp_path_factory):
    if hosts := os.environ.get("TEST_KAFKA"):
        yield hosts
        return
    eager_compaction = {"log.cleaner.backoff.ms": 500}
    with running(Kafka, tmp_path_factory.mktemp("kafka"), properties=eager_compaction) as kafka:
        yield kafka.address


@pytest.fixture
def cluster_settings(kafka_hosts, redis_url):
    """An empty cluster of the test's own."""
    return Settings(kafka=kafka_hosts, redis=redis_url, prefix=fresh_prefix(), partitions=3)
