import gc
import os
import shutil
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

import commands
import pytest
from hypothesis import HealthCheck, settings
from servers import fresh_database

from aspectstream.processors.database import properties
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def _group_of(test):
    """A group runs in order on one worker, so that its servers and fixtures are made once."""
    name = test.path.stem.removeprefix("test_")
    if test.path.parent.name == "web":
        return "dashboard" if name.startswith("dashboard") else "http"
    return name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Start the longest groups first, so that the workers finish together."""
    longest = {name: at for at, name in enumerate(["dashboard", "http", "docs", "parallel"])}
    items.sort(key=lambda test: longest.get(_group_of(test), len(longest)))
    for test in items:
        test.add_marker(pytest.mark.xdist_group(_group_of(test)))


def pytest_collection_finish():
    """Keep the garbage collector from walking every imported module again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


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


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """An empty database to copy, which is many times quicker than running the migrations."""
    with connect(Settings(tmp_path_factory.mktemp("template")), create=True) as template:
        return template.path


@pytest.fixture(scope="session")
def postgresql_template(postgres_server, tmp_path_factory):
    """The name of an empty database to copy."""
    with fresh_database(postgres_server) as url:
        connect(Settings(tmp_path_factory.mktemp("template"), url), create=True).close()
        yield url.rpartition("/")[2]


def _with_its_own_identity(database):
    with database.write() as db:
        properties.initialise(db)
    return database


def _copy_of(template, state):
    state.mkdir(mode=0o700)
    shutil.copy(template, state)
    return Settings(state)


@pytest.fixture
def database(sqlite_template, tmp_path):
    """An empty SQLite database, in the state folder that `command` uses by default."""
    with connect(_copy_of(sqlite_template, tmp_path / Settings().state)) as opened:
        yield _with_its_own_identity(opened)


@pytest.fixture(params=["sqlite", "postgresql"])
def new_settings(request, tmp_path):
    """Names a new place for a state, on each engine, as often as it is called.

    The place holds nothing unless `with_tables` is given.
    """
    with_postgresql, numbers = request.param == "postgresql", count()
    template = request.getfixturevalue(f"{request.param}_template")

    def new(*, with_tables=False):
        state = tmp_path / f"state-{next(numbers)}"
        if not with_postgresql:
            return _copy_of(template, state) if with_tables else Settings(state)
        server = request.getfixturevalue("postgres_server")
        url = made.enter_context(fresh_database(server, template if with_tables else "template1"))
        return Settings(state, url)

    with ExitStack() as made:
        yield new


@pytest.fixture
def open_database(new_settings):
    """Opens an empty database on each engine, as often as it is called."""

    def open_one():
        return _with_its_own_identity(opened.enter_context(connect(new_settings(with_tables=True))))

    with ExitStack() as opened:
        yield open_one


@pytest.fixture
def any_database(open_database):
    return open_database()


@pytest.fixture
def command(tmp_path):
    """Runs a command in this process and in a scratch folder, and checks its exit status."""
    return partial(commands.run_here, tmp_path)


@pytest.fixture
def installed_command(tmp_path):
    """Like `command`, but starts the installed program, for tests of what a process does."""
    return partial(commands.run_installed, tmp_path)
