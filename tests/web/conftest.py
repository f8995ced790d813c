import json
import shutil

import pytest
from web_server import READ_TOKEN, TOKEN, TOKENS, lexicon_for, served

from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.lexicon.lexicon import Lexicon
from aspectstream.processors import curation
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.jobs.importing import Import
from aspectstream.streams.jobs.pipeline import Pipeline
from aspectstream.streams.settings import Settings
from aspectstream.streams.state.backend import connect


@pytest.fixture(scope="session")
def shop_state(tmp_path_factory, demo_reviews):
    """Makes a new state folder with the demo's reviews in it, as often as it is called."""
    settings = Settings(state=tmp_path_factory.mktemp("shop"))
    with connect(settings, create=True) as backend:
        for category in ("headphones", "coffee-makers"):
            written = json.dumps(lexicon_for(category)).encode()
            curation.load(backend.store, Lexicon.from_json(written))
        Import(Pipeline(backend, settings), BuildOptions()).run([demo_reviews], ReadOptions())
    return lambda: shutil.copytree(settings.state, tmp_path_factory.mktemp("copy") / "state")


@pytest.fixture(scope="session")
def shop(shop_state):
    """Shared: a test that writes keeps to a category and ids of its own."""
    state = shop_state()
    with served("serve", "--state", state, **TOKENS) as server:
        server.state = state
        yield server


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
