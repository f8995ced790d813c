import pytest
from shop import publish


@pytest.fixture
def tents(any_database):
    """A database on each engine that holds the tents' lexicon."""
    publish(any_database)
    return any_database


@pytest.fixture
def sqlite_tents(database):
    publish(database)
    return database
