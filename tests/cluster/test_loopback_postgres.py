import psycopg
import pytest
from servers import Postgres, running

pytestmark = pytest.mark.cluster


def test_postgres_keeps_its_data_across_a_stop_and_a_crash(tmp_path):
    with running(Postgres, tmp_path) as postgres:
        for number, end in enumerate([postgres.stop, postgres.kill]):
            with psycopg.connect(postgres.url, autocommit=True) as connection:
                connection.execute(f"CREATE TABLE t{number} AS SELECT {number} AS n")
                end()
            postgres.start()
        with psycopg.connect(postgres.url) as connection:
            assert connection.execute("SELECT * FROM t0, t1").fetchall() == [(0, 1)]


def test_each_test_gets_an_empty_database(postgres_url):
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute("SELECT * FROM pg_stat_user_tables").fetchall() == []
