import pytest
from music_shop import Shop

from aspectstream.models.tagger.taggers import Taggers


@pytest.fixture(scope="session")
def taggers():
    return Taggers()


@pytest.fixture
def shop(any_store, taggers):
    """Runs a test on each back end."""
    return Shop(any_store, taggers)


@pytest.fixture
def small_shop(sqlite_store, taggers):
    return Shop(sqlite_store, taggers)
