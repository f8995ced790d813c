import pytest
from shop import publish


@pytest.fixture
def tents(any_store):
    """A store of each kind that holds the tents' lexicon."""
    publish(any_store)
    return any_store


@pytest.fixture
def embedded_tents(sqlite_store):
    publish(sqlite_store)
    return sqlite_store
