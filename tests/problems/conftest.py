import pytest
from kettles import stock

from aspectstream.processors.encoding import Encoding


@pytest.fixture
def kettles(any_database, downloaded_encoder):
    """The invented shop on each engine."""
    stock(any_database)
    return Encoding(any_database)


@pytest.fixture
def sqlite_kettles(database, downloaded_encoder):
    stock(database)
    return Encoding(database)
