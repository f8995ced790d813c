import pytest
from shop import publish

from aspectstream.processors.encoding import Encoding, NoEncoderError


@pytest.fixture
def tents(any_database):
    """A database on each engine that holds the tents' lexicon."""
    publish(any_database)
    return any_database


@pytest.fixture
def sqlite_tents(database):
    publish(database)
    return database


@pytest.fixture
def no_encoder(sqlite_tents):
    """An encoding of the tents' reviews whose encoder cannot be loaded."""

    class Offline(Encoding):
        def load(self, language):
            raise NoEncoderError("Reading by meaning needs a sentence encoder.")

    return Offline(sqlite_tents)
