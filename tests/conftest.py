import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from aspectstream.processors.store.sqlite import SqliteStore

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


@pytest.fixture(params=["sqlite", "redis"])
def open_store(request, tmp_path):
    """Opens an empty store of each kind, as often as it is called."""
    opened = []

    def open_empty():
        if request.param == "sqlite":
            opened.append(SqliteStore(tmp_path / f"{len(opened)}.sqlite"))
        else:
            from servers import fresh_prefix

            from aspectstream.processors.store.redis import RedisStore

            opened.append(RedisStore(url, fresh_prefix()))
        return opened[-1]

    url = request.getfixturevalue("redis_url") if request.param == "redis" else None
    yield open_empty
    for store in opened:
        store.close()


@pytest.fixture
def any_store(open_store):
    return open_store()


@pytest.fixture
def sqlite_store(tmp_path):
    with closing(SqliteStore(tmp_path / "state.sqlite")) as store:
        yield store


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
