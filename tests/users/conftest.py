from contextlib import closing

import pytest
from music_shop import Shop

from aspectstream.streams.settings import Settings


@pytest.fixture
def shop(new_settings):
    """Runs a test on each engine."""
    with closing(Shop(new_settings(with_tables=True))) as opened:
        yield opened


@pytest.fixture
def small_shop(database):
    """On SQLite, in the state folder that `command` uses by default."""
    with closing(Shop(Settings(database.path.parent))) as opened:
        yield opened
