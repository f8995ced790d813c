import json
import uuid
from contextlib import contextmanager

import pytest
from browsing import chromium, watched_page
from ingesting import publish
from web_server import READ_TOKEN, TOKEN, TOKENS, lexicon_for, served

from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.lexicon.lexicon import Lexicon
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.runtime.importing import import_files
from aspectstream.streams.runtime.pipeline import open_pipeline
from aspectstream.streams.settings import Settings


@pytest.fixture(scope="session")
def serve_demo(tmp_path_factory, demo_reviews):
    """Starts a server with the demo's reviews, in a state of its own. `flags` name that."""

    @contextmanager
    def serve(postgres_server=None):
        state = tmp_path_factory.mktemp("shop")
        url = postgres_server and _new_database(postgres_server)
        with open_pipeline(Settings(state, url), create=True) as pipeline:
            for category in ("headphones", "coffee-makers"):
                written = json.dumps(lexicon_for(category)).encode()
                publish(pipeline.database, Lexicon.from_json(written))
            import_files(pipeline, [demo_reviews], ReadOptions(), BuildOptions())
        flags = ["--state", state, *(["--database", url] if url else [])]
        with served("serve", *flags, **TOKENS) as server:
            server.flags, server.settings = flags, Settings(state, url)
            yield server

    return serve


def _new_database(server):
    import psycopg

    name = f"t{uuid.uuid4().hex[:10]}"
    with psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.url.rpartition('/')[0]}/{name}"


@pytest.fixture(scope="session")
def sqlite_shop(serve_demo):
    with serve_demo() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql_shop(serve_demo, postgres_server):
    with serve_demo(postgres_server) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def shop(request):
    """Shared: a test that writes keeps to a category and ids of its own."""
    return request.getfixturevalue(f"{request.param}_shop")


@pytest.fixture(scope="session")
def open_shop(tmp_path_factory):
    """It has no token, and must stay empty."""
    with served("serve", "--state", tmp_path_factory.mktemp("empty")) as server:
        yield server


@pytest.fixture
def api(shop):
    with shop.client(TOKEN) as client:
        yield client


@pytest.fixture
def viewer(shop):
    with shop.client(READ_TOKEN) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, shop):
    """Opens a place in the dashboard, already signed in with a token."""
    with watched_page(browser) as page:

        def open_page(place="", token=TOKEN, server=shop):
            if token:
                page.add_init_script(f"sessionStorage.setItem('token', '{token}')")
            page.goto(f"{server.url}/#/{place}")
            return page

        yield open_page
