import json
import os
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings

pytest_plugins = ["servers"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips_in_ci((yield))


def _without_skips_in_ci(report):
    if report.skipped and os.environ.get("ASPECTSTREAM_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public review data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo_reviews():
    return ROOT / "streams" / "demo" / "reviews.jsonl"


@pytest.fixture(scope="session")
def downloaded_encoder():
    from aspectstream.models.discovery.encoder import load_encoder
    from aspectstream.models.errors import UserError

    try:
        load_encoder()
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture
def database(tmp_path):
    """An empty SQLite database, in the state folder that `command` uses by default."""
    with connect(Settings(tmp_path / Settings().state), create=True) as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgresql"])
def new_settings(request, tmp_path):
    """Names a place with no state yet, on each engine, as often as it is called."""
    names, with_postgresql = [], request.param == "postgresql"
    server = request.getfixturevalue("postgres_server") if with_postgresql else None

    def execute(statement):
        import psycopg

        with psycopg.connect(server.url, autocommit=True) as connection:
            connection.execute(statement)

    def new():
        names.append(name := f"t{uuid.uuid4().hex[:10]}")
        if not server:
            return Settings(tmp_path / name)
        execute(f"CREATE DATABASE {name}")
        return Settings(tmp_path / name, f"{server.url.rpartition('/')[0]}/{name}")

    yield new
    for name in names if server else ():
        execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def open_database(new_settings):
    """Opens an empty database on each engine, as often as it is called."""
    with ExitStack() as opened:
        yield lambda: opened.enter_context(connect(new_settings(), create=True))


@pytest.fixture
def any_database(open_database):
    return open_database()


class Finished(subprocess.CompletedProcess):
    @property
    def rows(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.fixture
def command(tmp_path):
    """Runs the installed command in a scratch folder, and checks its exit status."""

    def run(*words, stdin="", status=0, **variables):
        done = subprocess.run(
            [Path(sys.executable).with_name("aspectstream"), *map(str, words)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | variables,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return Finished(done.args, done.returncode, done.stdout, done.stderr)

    return run
